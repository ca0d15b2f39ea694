package io.amqprelay.message.document;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.amqprelay.message.body.Body;
import io.amqprelay.message.json.ConfigException;
import io.amqprelay.message.json.Json;
import io.amqprelay.message.json.StrictText;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * A change to a copy of a stored message.
 *
 * @param body in place of the whole body, unpacked; null to keep the body
 * @param headers these are set, and those that are null are removed
 */
@SuppressWarnings("ArrayRecordComponent") // Never compared.
public record MessageEdit(byte @Nullable [] body, ObjectNode headers) {
  public static final MessageEdit NONE = new MessageEdit(null, Json.object());

  /** An edit is recorded whole, in one document. */
  public static final int MAX_BYTES = 512 << 10;

  public MessageEdit {
    if ((body == null ? 0 : body.length) + Json.bytes(headers).length > MAX_BYTES) {
      throw new ConfigException("an edit has at most " + (MAX_BYTES >> 10) + " KiB");
    }
  }

  /** An edit of some headers, and of the body if one is given. */
  public static MessageEdit of(Optional<byte[]> body, ObjectNode headers) {
    return new MessageEdit(body.orElse(null), headers);
  }

  public boolean isNone() {
    return body == null && headers.isEmpty();
  }

  /** This edit, unless it would turn a message's JSON into something else, as a slip does. */
  public MessageEdit checkedFor(RestoredMessage message) {
    Body old = message.content();
    if (body != null
        && old.text().isJson()
        && !Body.unpacked(message.original().properties(), body).text().isJson()) {
      throw new ConfigException(
          "body", "the message is JSON, and the new body is not; nothing is sent");
    }
    return this;
  }

  public ObjectNode toJson() {
    ObjectNode json = Json.object();
    if (body != null) {
      json.set("body", StrictText.textOrBase64(body));
    }
    return headers.isEmpty() ? json : json.set("headers", headers);
  }
}
