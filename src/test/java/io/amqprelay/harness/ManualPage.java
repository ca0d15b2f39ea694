package io.amqprelay.harness;

import java.nio.file.Files;
import java.util.List;
import java.util.regex.Pattern;

/** A page of the manual, for tests that take their commands from it. */
public record ManualPage(String markdown) {
  private static final Pattern BLOCK =
      Pattern.compile("(?ms)^```(\\w+)\n(.*?)^```$(?:\\s*^```text\n(.*?)^```$)?");

  /** A fenced block. Its output is the {@code text} block straight after it, or else null. */
  public record Block(String language, String text, String output) {}

  /** The path starts at the checkout's root. */
  public static ManualPage read(String path) {
    return new ManualPage(Unchecked.get(() -> Files.readString(Checkout.root().resolve(path))));
  }

  /** The blocks under a heading of the second level; throws if there are none. */
  public List<Block> blocks(String heading) {
    List<Block> blocks =
        Pattern.compile("(?ms)^## " + Pattern.quote(heading) + "$(.*?)(?=^## |\\z)")
            .matcher(markdown)
            .results()
            .flatMap(section -> BLOCK.matcher(section.group(1)).results())
            .map(block -> new Block(block.group(1), block.group(2), block.group(3)))
            .toList();
    if (blocks.isEmpty()) {
      throw new AssertionError("the page has no block under " + heading);
    }
    return blocks;
  }

  /** The first block under a heading. */
  public Block block(String heading) {
    return blocks(heading).get(0);
  }
}
