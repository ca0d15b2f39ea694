package io.amqprelay.message.document;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import io.amqprelay.message.json.Json;
import java.util.Base64;
import org.jspecify.annotations.Nullable;

/** A body as it is read back from a stored document, with a content type that fits its bytes. */
@SuppressWarnings("ArrayRecordComponent") // Never compared.
public record MessageBody(String contentType, byte[] bytes) {
  /** Marks a text whose UTF-8 is the sender's bytes, though the message names another charset. */
  public static final String EXACT_BYTES = "exact_bytes";

  /** Null if the body is an attachment, or was not stored. */
  public static @Nullable MessageBody inline(JsonNode document) {
    JsonNode body = document.path("body");
    String type = BodyText.contentType(document.path("properties"));
    String inUtf8 = type.replaceFirst("(?i)charset\\s*=\\s*(?!\"?utf-8)[^;]+", "charset=utf-8");
    return switch (document.path("format").asText()) {
      case "json" ->
          new MessageBody(
              inUtf8,
              document.has("original")
                  ? document.get("original").asText().getBytes(UTF_8)
                  : Json.bytes(body));
      case "text" -> {
        byte[] bytes = body.asText().getBytes(UTF_8);
        boolean asSent =
            type.equals(inUtf8)
                || document.path(EXACT_BYTES).booleanValue()
                || isRawJson(bytes, type);
        yield new MessageBody(asSent ? type : inUtf8, bytes);
      }
      case "base64" -> new MessageBody(type, Base64.getDecoder().decode(body.asText()));
      default -> null;
    };
  }

  /** Only {@code "body": "raw"} stores JSON as text, and that text still has the sender's bytes. */
  private static boolean isRawJson(byte[] bytes, String type) {
    return StoredBody.of(type, bytes).isJson();
  }
}
