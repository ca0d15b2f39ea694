package io.amqprelay.message.document;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.amqprelay.message.drop.DropPaths;
import io.amqprelay.message.path.MessageFields;
import java.io.IOException;
import java.nio.charset.Charset;
import org.jspecify.annotations.Nullable;

/**
 * A message without its dropped values. Under a {@code drop}, nothing else is written or hashed.
 *
 * @param failure why the body could not be redacted, and is empty instead; it quotes nothing
 */
record Redaction(AmqpMessage message, @Nullable String failure) {
  /** The content is the message's body, or what that unpacked to. */
  static Redaction of(AmqpMessage message, byte[] content, DropPaths drop) {
    ObjectNode properties = drop.fromProperties(message.properties());
    // A header table that could not be parsed is one value, and the dropped header may be in it.
    if (drop.changesHeaders()
        && properties.get("headers") instanceof ObjectNode headers
        && headers.has(MessageFields.UNREADABLE_HEADERS)) {
      headers.putNull(MessageFields.UNREADABLE_HEADERS);
    }
    byte[] body = content;
    String failure = null;
    if (drop.changesBody() && content.length > 0) {
      String type = BodyText.contentType(message.properties());
      try {
        body = redact(content, BodyText.charset(type), drop);
      } catch (IOException notJson) {
        body = new byte[0];
        failure =
            "drop cannot redact a body that is not a JSON object or list"
                + BodyText.whereNotJson(notJson, content, type)
                + "; its bytes were not kept";
      }
    }
    ObjectNode types = HeaderTypes.remaining(message.headerTypes(), properties.path("headers"));
    return new Redaction(
        new AmqpMessage(message.exchange(), message.routingKey(), properties, types, body),
        failure);
  }

  /** The rest stays in the charset that its message names. */
  private static byte[] redact(byte[] content, Charset charset, DropPaths drop) throws IOException {
    if (!charset.canEncode()) {
      throw new IOException("Java cannot write " + charset);
    }
    byte[] rest = drop.fromBody(BodyText.jsonInUtf8(content, charset));
    return charset.equals(UTF_8) ? rest : new String(rest, UTF_8).getBytes(charset);
  }
}
