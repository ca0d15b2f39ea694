package io.amqprelay.http.events;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.amqprelay.config.Config;
import io.amqprelay.config.Json;
import io.amqprelay.gateways.plugin.Message;
import io.amqprelay.http.server.HttpError;
import io.amqprelay.relay.couch.CouchClient;
import io.amqprelay.relay.couch.Database;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The events that the listener {@code events} has stored. Others may share its database. */
record EventHistory(Database db, String listener) {
  private static final String DESIGN = "_design/events";

  private static final String MAP =
      """
      function (doc) {
        if (doc.listener === 'events' && doc.properties && doc.properties.message_id) {
          emit(doc.properties.message_id, null);
        }
      }""";

  static EventHistory of(CouchClient couch, Config config) {
    String listener = config.events().listener().id();
    String named = config.listener(listener).map(own -> own.spec().command().db()).orElse(null);
    return new EventHistory(couch.database(config.settings().database(named, "db")), listener);
  }

  boolean isEvent(JsonNode document) {
    return document.path("listener").asText().equals(listener);
  }

  /** The event with that document's id, or else with that id of its own. */
  JsonNode find(String id) {
    JsonNode document = id.startsWith("_") ? null : db.read(id);
    if (document != null && isEvent(document)) {
      return document;
    }
    // Made on first use, since an index costs something on every write.
    db.update(DESIGN, old -> old.isEmpty() ? design() : old);
    List<JsonNode> found = new ArrayList<>();
    db.queries()
        .query(
            DESIGN + "/_view/by_id",
            Map.of("limit", "2", "include_docs", "true"),
            Json.object().put("key", id),
            row -> found.add(row.path("doc")));
    if (found.isEmpty()) {
      throw new HttpError(404, "no stored event has that id");
    } else if (found.size() > 1) {
      throw new HttpError(409, "several events have that id; give the _id of one, from its list");
    }
    return found.get(0);
  }

  private static ObjectNode design() {
    ObjectNode design = Json.object().put("language", "javascript");
    design.withObject("/views/by_id").put("map", MAP).putObject("options").put("collation", "raw");
    return design;
  }

  /** The message that a stored event was; null if its body was not kept. */
  @Nullable Message message(JsonNode event) {
    JsonNode body = event.path("body");
    String format = event.path("format").asText();
    byte[] data =
        switch (format) {
          case "json" ->
              event.has("original")
                  ? event.get("original").asText().getBytes(UTF_8)
                  : Json.bytes(body);
          case "text" -> body.asText().getBytes(UTF_8);
          case "base64" -> Base64.getDecoder().decode(body.asText());
          case "attachment" -> attachment(event);
          default -> null;
        };
    if (data == null) {
      return null;
    }
    Message message = Message.of(event.path("routing_key").asText(), data);
    String type = event.at("/properties/content_type").asText();
    if (format.equals("json") || format.equals("text")) {
      type = type.replaceFirst("(?i)charset\\s*=\\s*(?!\"?utf-8)[^;]+", "charset=utf-8");
    }
    return type.isEmpty() ? message : message.withContentType(type);
  }

  private byte @Nullable [] attachment(JsonNode event) {
    return event.at("/_attachments/body/length").asLong() > Message.DATA_BYTES
        ? null
        : db.attachment(event.path("_id").asText(), "body");
  }
}
