package io.amqprelay.config.template;

import io.amqprelay.config.Fields;
import io.amqprelay.config.path.Path;
import io.amqprelay.config.path.Source;
import io.amqprelay.config.path.Step;
import java.util.ArrayList;
import java.util.List;

/**
 * A string with placeholders.
 *
 * @param literals the text before each placeholder, and after the last
 */
record Template(List<String> literals, List<Path> paths) {
  /** The stored document's fields that are settled before a template is filled in. */
  private static final List<String> ROOTS =
      List.of("body", "routing_key", "exchange", "properties", "listener", "received", "seq");

  static Template parse(String text, String key) {
    Source source = new Source(Fields.checkText(text, key), key);
    List<String> literals = new ArrayList<>();
    List<Path> paths = new ArrayList<>();
    StringBuilder literal = new StringBuilder();
    while (!source.atEnd()) {
      if (source.take("$${")) {
        literal.append("${");
      } else if (source.take("${")) {
        literals.add(literal.toString());
        literal.setLength(0);
        paths.add(placeholder(source));
      } else {
        literal.append(source.next());
      }
    }
    literals.add(literal.toString());
    return new Template(List.copyOf(literals), List.copyOf(paths));
  }

  private static Path placeholder(Source source) {
    int start = source.index();
    Path path = Path.parse(source, "{}");
    if (!source.take("}")) {
      throw source.error("expected }");
    }
    if (!(path.steps().get(0) instanceof Step.Field root && ROOTS.contains(root.name()))) {
      throw source.error(start, "a path must start with one of " + String.join(", ", ROOTS));
    }
    if (path.steps().contains(Step.Items.ANY)) {
      throw source.error(
          start, "[any] is for filters; use [first], [last], a number or the whole list");
    }
    return path;
  }

  /** Whether the string is one placeholder and nothing else. */
  boolean isOnePlaceholder() {
    return literals.equals(List.of("", ""));
  }
}
