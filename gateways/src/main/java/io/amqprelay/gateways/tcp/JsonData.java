package io.amqprelay.gateways.tcp;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonParser;
import io.amqprelay.gateways.AmqpEvents;
import io.amqprelay.gateways.plugin.Message;
import io.amqprelay.message.body.ContentType;
import io.amqprelay.message.json.StrictText;
import java.util.Base64;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * An event's data as a JSON protocol carries it: JSON as itself, text as a string, and other bytes
 * as {@code {"base64": …}}. Whatever value {@link #toEvent} is given, {@link #of} gives it back.
 */
public final class JsonData {
  private static final Pattern OBJECT_OR_ARRAY = Pattern.compile("\\s*+[\\[{]");
  private static final Pattern BINARY =
      Pattern.compile("\\{\\s*+\"base64\"\\s*+:\\s*+\"([A-Za-z0-9+/=]++)\"\\s*+}");

  private JsonData() {}

  /** The data as one JSON value, on one line. */
  public static String of(Message event) {
    ContentType type = AmqpEvents.text(event).type();
    return Optional.ofNullable(StrictText.decode(event.data(), type.charset()))
        .map(text -> json(text, type.claimsJson()).orElseGet(() -> JsonText.quote(text)))
        .orElseGet(
            () -> "{\"base64\":\"" + Base64.getEncoder().encodeToString(event.data()) + "\"}");
  }

  /** The same, but data that is declared JSON may hold {@link JsonText#pythonValue NaN}. */
  public static String forPython(Message event) {
    ContentType type = AmqpEvents.text(event).type();
    String text = type.claimsJson() ? StrictText.decode(event.data(), type.charset()) : null;
    try {
      return text == null
          ? of(event)
          : oneLine(JsonText.pythonValue("the data", StrictText.withoutByteOrderMark(text)));
    } catch (BadInputException notJson) {
      return of(event);
    }
  }

  /** In valid JSON a line break can only be space between tokens. */
  private static String oneLine(String json) {
    return json.replace("\r", "").replace("\n", "");
  }

  /** The event for one valid JSON value, with no space around it. */
  public static Message toEvent(String topic, String json) {
    return string(json)
        // Such a string stays in its quotes: as text it would come back changed.
        .filter(text -> json(text, false).isEmpty() && UTF_8.newEncoder().canEncode(text))
        .map(text -> Message.text(topic, text))
        .or(() -> binary(json).map(bytes -> Message.of(topic, bytes)))
        .orElseGet(
            () -> Message.of(topic, json.getBytes(UTF_8)).withContentType("application/json"));
  }

  /** What a valid JSON value holds, if it is a string. */
  public static Optional<String> string(String json) {
    return json.startsWith("\"")
        ? Optional.of(JsonText.read("the data", json, JsonParser::getText))
        : Optional.empty();
  }

  /** The bytes of a value that {@link #of} could have made of binary data. */
  private static Optional<byte[]> binary(String json) {
    Matcher form = BINARY.matcher(json);
    if (!form.matches()) {
      return Optional.empty();
    }
    try {
      return Optional.of(Base64.getDecoder().decode(form.group(1)))
          .filter(bytes -> Base64.getEncoder().encodeToString(bytes).equals(form.group(1)))
          .filter(bytes -> StrictText.decode(bytes, UTF_8) == null);
    } catch (IllegalArgumentException notBase64) {
      return Optional.empty();
    }
  }

  /** As in a stored document, a scalar is JSON only where the content type says so. */
  private static Optional<String> json(String text, boolean declared) {
    String bare = StrictText.withoutByteOrderMark(text);
    if (!declared && !OBJECT_OR_ARRAY.matcher(bare).lookingAt()) {
      return Optional.empty();
    }
    try {
      return Optional.of(JsonText.read("the data", bare, parser -> JsonText.value(parser, bare)))
          .map(JsonData::oneLine);
    } catch (BadInputException notJson) {
      return Optional.empty();
    }
  }
}
