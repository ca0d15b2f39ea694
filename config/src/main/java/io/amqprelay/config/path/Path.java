package io.amqprelay.config.path;

import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;

/** A way into a JSON value, such as {@code data[2].name}. It has at least one step. */
public record Path(List<Step> steps) {
  private static final Pattern INDEX = Pattern.compile("[0-9]{1,9}");

  /** Reads a path, which ends where {@code stops} or the text does. */
  public static Path parse(Source source, String stops) {
    List<Step> steps = new ArrayList<>();
    source.skipSpaces();
    if (!source.sees("[")) {
      steps.add(field(source, stops));
    }
    while (!source.stopsAt(stops)) {
      if (source.take(".")) {
        steps.add(field(source, stops));
      } else if (source.take("[")) {
        steps.add(item(source, stops));
        source.skipSpaces();
      } else {
        throw source.error(
            source.sees("]") ? "] has no [; write \\] for the character" : "expected . or [");
      }
    }
    return new Path(List.copyOf(steps));
  }

  private static Step field(Source source, String stops) {
    source.skipSpaces();
    String name = source.literal(stops + ".[]", "");
    if (name.isEmpty()) {
      throw source.error("expected a field's name");
    }
    return new Step.Field(name);
  }

  private static Step item(Source source, String stops) {
    source.skipSpaces();
    int start = source.index();
    String word = source.literal(stops + ".[]", "");
    if (!source.take("]")) {
      throw source.error("expected ]");
    }
    return switch (word) {
      case "first" -> new Step.Item(0);
      case "last" -> Step.Items.LAST;
      case "any" -> Step.Items.ANY;
      default -> {
        if (!INDEX.matcher(word).matches()) {
          throw source.error(start, "expected first, last, any or an item's number from 0");
        }
        yield new Step.Item(Integer.parseInt(word));
      }
    };
  }
}
