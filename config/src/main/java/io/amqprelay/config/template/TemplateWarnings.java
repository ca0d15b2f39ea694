package io.amqprelay.config.template;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Finds what is plain text in a template but was probably meant as a placeholder. */
public final class TemplateWarnings {
  /** <code>{path}</code> with no $, or <code>$path</code> with no braces. */
  private static final Pattern ALMOST_PLACEHOLDER =
      Pattern.compile(
          "(?:(?<!\\$)\\{\\s*+|\\$\\(?)((?:%s)(?![\\w-])[\\w.\\[\\]-]*+)"
              .formatted(String.join("|", TextTemplate.ROOTS)));

  private TemplateWarnings() {}

  public static List<String> of(Templates templates) {
    return templates
        .toJson()
        .propertyStream()
        .flatMap(key -> strings(key.getValue()).flatMap(text -> of(key.getKey(), text)))
        .toList();
  }

  private static Stream<String> of(String key, String text) {
    return ALMOST_PLACEHOLDER
        .matcher(text)
        .results()
        .map(
            found ->
                "the %s template takes %2$s as plain text; for its value, write ${%2$s}"
                    .formatted(key, found.group(1)));
  }

  private static Stream<String> strings(JsonNode json) {
    return json.isTextual()
        ? Stream.of(json.textValue())
        : json.valueStream().flatMap(TemplateWarnings::strings);
  }
}
