package io.amqprelay.message.document;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.rabbitmq.client.AMQP.BasicProperties;
import io.amqprelay.message.body.Body;
import io.amqprelay.message.body.Compression;
import io.amqprelay.message.failure.OriginalMessage;
import io.amqprelay.message.json.Json;
import java.io.IOException;
import java.util.function.Predicate;

/**
 * A stored document as the message that it first was.
 *
 * @param exact see {@link SentBody}
 */
@SuppressWarnings("ArrayRecordComponent") // Published, never compared.
public record RestoredMessage(OriginalMessage original, byte[] body, boolean exact) {
  /**
   * See {@link OriginalMessage#of} for {@code hasConsumers}.
   *
   * @throws IOException if the document is not as a listener writes it, or has no body
   */
  public static RestoredMessage of(
      JsonNode document, Attachments attachments, Predicate<String> hasConsumers)
      throws IOException {
    SentBody body = new StoredBody(document, attachments).sent();
    if (body == null) {
      throw new IOException(
          document.has("body") ? "its body does not fit its format" : "its body was not stored");
    }
    return new RestoredMessage(
        OriginalMessage.of(
            document, body.properties(), Json.tree(document.path(HeaderTypes.FIELD)), hasConsumers),
        body.bytes(),
        body.exact());
  }

  /** The body, unpacked. */
  public Body content() {
    return Body.of(original.properties(), body);
  }

  /**
   * The message with an edit. A changed header takes the type that its JSON implies, and a changed
   * body is packed as the old one was.
   */
  public RestoredMessage with(MessageEdit edit) {
    if (edit.isNone()) {
      return this;
    }
    ObjectNode properties = original.properties().deepCopy();
    ObjectNode headers = headersIn(properties);
    ObjectNode types =
        original.headerTypes() instanceof ObjectNode known ? known.deepCopy() : Json.object();
    edit.headers()
        .forEachEntry(
            (name, value) -> {
              types.remove(name);
              if (value.isNull()) {
                headers.remove(name);
              } else {
                headers.set(name, value);
              }
            });
    byte[] edited = edit.body();
    return new RestoredMessage(
        new OriginalMessage(properties, types, original.routingKey(), original.origin()),
        edited == null
            ? body
            : content().isPacked() ? Compression.pack(properties, edited) : edited,
        exact || edited != null);
  }

  /**
   * Its properties with some headers more, to be published.
   *
   * @throws IOException if AMQP cannot hold them
   */
  public BasicProperties properties(ObjectNode added, boolean withUserId) throws IOException {
    ObjectNode properties = original.properties().deepCopy();
    headersIn(properties).setAll(added);
    return new RestoredProperties(
        withUserId ? properties : properties.without("user_id"), original.headerTypes());
  }

  private static ObjectNode headersIn(ObjectNode properties) {
    return properties.get("headers") instanceof ObjectNode own
        ? own
        : properties.putObject("headers");
  }
}
