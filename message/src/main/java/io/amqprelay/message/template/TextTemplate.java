package io.amqprelay.message.template;

import io.amqprelay.message.json.Fields;
import io.amqprelay.message.path.JsonPath;
import io.amqprelay.message.path.PathStep;
import io.amqprelay.message.path.TextScanner;
import java.util.ArrayList;
import java.util.List;

/**
 * A string with placeholders.
 *
 * @param literals the text before each placeholder, and after the last
 */
record TextTemplate(List<String> literals, List<JsonPath> paths) {
  /** The stored document's fields that are settled before a template is filled in. */
  static final List<String> ROOTS =
      List.of("body", "routing_key", "exchange", "properties", "listener", "received", "seq");

  static TextTemplate parse(String text, String key) {
    TextScanner scanner = new TextScanner(Fields.checkText(text, key), key);
    List<String> literals = new ArrayList<>();
    List<JsonPath> paths = new ArrayList<>();
    StringBuilder literal = new StringBuilder();
    while (!scanner.atEnd()) {
      if (scanner.take("$${")) {
        literal.append("${");
      } else if (scanner.take("${")) {
        literals.add(literal.toString());
        literal.setLength(0);
        paths.add(placeholder(scanner));
      } else {
        literal.append(scanner.next());
      }
    }
    literals.add(literal.toString());
    return new TextTemplate(List.copyOf(literals), List.copyOf(paths));
  }

  private static JsonPath placeholder(TextScanner scanner) {
    int start = scanner.index();
    JsonPath path = JsonPath.parse(scanner, "{}");
    if (!scanner.take("}")) {
      throw scanner.error("expected }");
    }
    if (!(path.steps().get(0) instanceof PathStep.Field root && ROOTS.contains(root.name()))) {
      throw scanner.error(start, "a path must start with one of " + String.join(", ", ROOTS));
    }
    if (path.steps().contains(PathStep.Items.ANY)) {
      throw scanner.error(
          start, "[any] is for filters; use [first], [last], a number or the whole list");
    }
    return path;
  }

  /** Whether the string is one placeholder and nothing else. */
  boolean isOnePlaceholder() {
    return literals.equals(List.of("", ""));
  }
}
