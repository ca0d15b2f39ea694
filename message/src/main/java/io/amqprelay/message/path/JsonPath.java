package io.amqprelay.message.path;

import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;

/** A path into a JSON value, such as {@code data[2].name}. It has at least one step. */
public record JsonPath(List<PathStep> steps) {
  private static final Pattern INDEX = Pattern.compile("[0-9]{1,9}");

  /** Reads a path, which ends where {@code stops} or the text does. */
  public static JsonPath parse(TextScanner scanner, String stops) {
    return parse(scanner, stops, false);
  }

  /** Reads the whole text as a path that may have {@link PathStep.FieldAtAnyDepth} steps. */
  public static JsonPath parseWithAnyDepth(TextScanner scanner) {
    return parse(scanner, "", true);
  }

  private static JsonPath parse(TextScanner scanner, String stops, boolean anyDepth) {
    List<PathStep> steps = new ArrayList<>();
    scanner.skipSpaces();
    if (!scanner.startsWith("[")) {
      steps.add(field(scanner, stops));
    }
    while (!scanner.stopsAt(stops)) {
      if (anyDepth && scanner.take("..")) {
        steps.add(new PathStep.FieldAtAnyDepth(field(scanner, stops).name()));
      } else if (scanner.take(".")) {
        steps.add(field(scanner, stops));
      } else if (scanner.take("[")) {
        steps.add(item(scanner, stops));
        scanner.skipSpaces();
      } else {
        throw scanner.error(
            scanner.startsWith("]")
                ? "] has no [; write \\] for the character"
                : "expected . or [");
      }
    }
    return new JsonPath(List.copyOf(steps));
  }

  private static PathStep.Field field(TextScanner scanner, String stops) {
    scanner.skipSpaces();
    String name = scanner.literal(stops + ".[]", "");
    if (name.isEmpty()) {
      throw scanner.error("expected a field's name");
    }
    return new PathStep.Field(name);
  }

  private static PathStep item(TextScanner scanner, String stops) {
    scanner.skipSpaces();
    int start = scanner.index();
    String word = scanner.literal(stops + ".[]", "");
    if (!scanner.take("]")) {
      throw scanner.error("expected ]");
    }
    return switch (word) {
      case "first" -> new PathStep.Item(0);
      case "last" -> PathStep.Items.LAST;
      case "any" -> PathStep.Items.ANY;
      default -> {
        if (!INDEX.matcher(word).matches()) {
          throw scanner.error(start, "expected first, last, any or an item's number from 0");
        }
        yield new PathStep.Item(Integer.parseInt(word));
      }
    };
  }
}
