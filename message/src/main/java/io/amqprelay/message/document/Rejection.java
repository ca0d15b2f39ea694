package io.amqprelay.message.document;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.amqprelay.message.command.ListenCommand;
import io.amqprelay.message.json.Json;
import io.amqprelay.message.json.StrictText;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * A message that is set aside, with all that its listener may keep of it.
 *
 * @param db the database that it was meant for
 */
public record Rejection(ReceivedMessage received, String db, String reason) {
  /** CouchDB's size limit, which may be the very reason, does not count attachments. */
  private static final int INLINE_PROPERTIES = 4096;

  private static final int REASON_CHARACTERS = 1000;

  /** The command that its listener had, for a retry after the listener is removed. */
  private static final String COMMAND = "command";

  /** An event that a subscriber did not take. It is stored already, so it is meant for no db. */
  public static Rejection undelivered(ReceivedMessage received, String reason) {
    return new Rejection(received, "", reason);
  }

  public boolean isUndelivered() {
    return db.isEmpty();
  }

  /** The name of the database that keeps what is set aside. */
  public static String databaseFor(String messageDb) {
    return messageDb + "-rejected";
  }

  public NewDocument document() {
    ObjectNode json =
        Json.object().put("_id", DocumentIds.ofRejected(received)).put("v", 1).put("db", db);
    json.setAll(received.envelope());
    json.put("reason", shorten(reason));
    Map<String, byte[]> attachments = new HashMap<>();
    received.alterations().write(json);
    if (!received.alterations().bodyLeftOut()) {
      attachments.put("body", received.message().body());
    }
    if (!received.message().headerTypes().isEmpty()) {
      json.set(HeaderTypes.FIELD, received.message().headerTypes());
    }
    ListenCommand command = received.command();
    if (command != null) {
      json.set(COMMAND, command.toJson());
    }
    for (String field : List.of("properties", HeaderTypes.FIELD, COMMAND)) {
      byte[] value = json.has(field) ? Json.bytes(json.get(field)) : new byte[0];
      if (value.length > INLINE_PROPERTIES) {
        json.remove(field);
        attachments.put(field, value);
      }
    }
    return NewDocument.of(json, attachments);
  }

  /** As much of a reason as a document keeps. */
  public static String shorten(String reason) {
    return StrictText.start(reason, REASON_CHARACTERS);
  }

  /** Reads back a {@link #document}, with its attachments. */
  public static Rejection read(JsonNode document, Attachments attachments) {
    String id = document.path("_id").asText();
    Alterations alterations = Alterations.read(document);
    boolean hasCommand = document.has(COMMAND) || document.path("_attachments").has(COMMAND);
    AmqpMessage message =
        new AmqpMessage(
            document.path("exchange").asText(),
            document.path("routing_key").asText(),
            properties(document, attachments),
            inlineOrAttached(HeaderTypes.FIELD, document, attachments),
            alterations.bodyLeftOut() ? new byte[0] : attachments.bytes("body"));
    return new Rejection(
        new ReceivedMessage(
            id,
            document.path("seq").asLong(),
            document.path("listener").asText(),
            message,
            alterations,
            hasCommand
                ? ListenCommand.read(inlineOrAttached(COMMAND, document, attachments), COMMAND)
                : null),
        document.path("db").asText(),
        document.path("reason").asText());
  }

  /** The properties of a {@link #document}. */
  public static ObjectNode properties(JsonNode document, Attachments attachments) {
    return inlineOrAttached("properties", document, attachments);
  }

  private static ObjectNode inlineOrAttached(
      String field, JsonNode document, Attachments attachments) {
    JsonNode value =
        document.path("_attachments").has(field)
            ? Json.read(attachments.bytes(field))
            : document.path(field);
    return value instanceof ObjectNode object ? object : Json.object();
  }
}
