package io.amqprelay.message.template;

import com.fasterxml.jackson.databind.JsonNode;
import io.amqprelay.message.path.MessageFields;
import java.util.List;
import java.util.Objects;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Finds what is valid in a template but can never give the value that it seems to name. */
public final class TemplateWarnings {
  /** An opening brace with no $ before it, or a $ with no brace after it. */
  private static final String WRONG_START = "(?:(?<!\\$)\\{\\s*+|\\$\\(?)";

  private static final String STEP = "(?:\\.\\w++(?:-\\w++)*+|\\[\\w++])";
  private static final String ROOT = "(?:" + String.join("|", TextTemplate.ROOTS) + ")";

  /** A feed's name seldom has a brace or a $ of its own, so any word after one counts. */
  private static final Pattern IN_FEED =
      Pattern.compile(WRONG_START + "([a-zA-Z]\\w*+" + STEP + "*+)");

  /** Other text may well have, so there only a whole path counts. */
  private static final Pattern IN_TEXT = Pattern.compile(WRONG_START + "(" + ROOT + STEP + "++)");

  private static final Pattern WHOLE_PATH = Pattern.compile(ROOT + STEP + "*+");

  private TemplateWarnings() {}

  public static List<String> of(Templates templates) {
    Stream<String> ofText =
        templates
            .toJson()
            .propertyStream()
            .flatMap(key -> strings(key.getValue()).flatMap(text -> of(key.getKey(), text)));
    Stream<String> ofProperties =
        templates
            .paths()
            .map(MessageFields::unknownProperty)
            .filter(Objects::nonNull)
            .sorted()
            .map(name -> "a template never finds its value: " + MessageFields.noProperty(name));
    return Stream.concat(ofText, ofProperties).toList();
  }

  private static Stream<String> of(String key, String text) {
    return (key.equals("feed") ? IN_FEED : IN_TEXT)
        .matcher(text)
        .results()
        .map(found -> found.group(1))
        .map(
            path ->
                "the %s template takes %s as plain text; a placeholder is written like ${%s}"
                    .formatted(key, path, WHOLE_PATH.matcher(path).matches() ? path : "body.id"));
  }

  private static Stream<String> strings(JsonNode json) {
    return json.isTextual()
        ? Stream.of(json.textValue())
        : json.valueStream().flatMap(TemplateWarnings::strings);
  }
}
