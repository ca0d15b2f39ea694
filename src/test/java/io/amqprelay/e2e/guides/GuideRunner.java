package io.amqprelay.e2e.guides;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.amqprelay.harness.ManualPage;
import io.amqprelay.harness.ManualPage.Block;
import io.amqprelay.harness.ManualShell;
import java.time.Duration;
import java.util.List;
import java.util.function.Consumer;
import java.util.regex.Pattern;

/** Follows a guide. A block that calls {@code rabbitmqctl} must hold that one command alone. */
record GuideRunner(ManualPage page, ManualShell shell, Consumer<List<String>> rabbitmqctl) {
  /**
   * Runs the {@code sh} blocks under a heading. One with an output is repeated until it matches.
   */
  void follow(String heading) {
    List<Block> blocks =
        page.blocks(heading).stream().filter(block -> block.language().equals("sh")).toList();
    assertThat(blocks).isNotEmpty();
    for (Block block : blocks) {
      if (block.text().startsWith("rabbitmqctl ")) {
        String words = shell.run("rabbitmqctl() { printf '%s\\n' \"$@\"; }\n" + block.text()).out();
        rabbitmqctl.accept(words.lines().toList());
      } else if (block.output() == null) {
        assertThat(shell.run(block.text()).err()).doesNotContainIgnoringCase("warning");
      } else {
        // An ellipsis in the guide stands for any one word.
        String expected = Pattern.quote(normalized(block.output())).replace("…", "\\E\\S+\\Q");
        await()
            .atMost(Duration.ofMinutes(1))
            .untilAsserted(
                () -> assertThat(normalized(shell.run(block.text()).out())).matches(expected));
      }
    }
  }

  private static String normalized(String table) {
    return table.replaceAll("(?m)^\\d{4}-\\S+Z", "TIME").replaceAll(" {2,}", "  ");
  }
}
