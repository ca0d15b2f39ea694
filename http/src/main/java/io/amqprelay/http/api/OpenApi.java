package io.amqprelay.http.api;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.amqprelay.http.server.Reply;
import io.amqprelay.http.server.Route;
import io.amqprelay.message.json.Json;
import java.io.IOException;
import java.util.List;

/** The API's description, joined from one file for each group of routes. */
public final class OpenApi {
  private static final List<String> PARTS =
      List.of(
          "relay",
          "rpc",
          "feeds",
          "messages",
          "counts",
          "dead-letters",
          "history",
          "live",
          "rejected",
          "events");

  private static final String SELECTION = "x-selection";

  private OpenApi() {}

  public static Route route() {
    return Route.open("/openapi.json", call -> Reply.json(200, description()));
  }

  public static JsonNode description() throws IOException {
    ObjectNode whole = Json.object();
    for (String part : PARTS) {
      Json.MAPPER.readerForUpdating(whole).readValue(Reply.resource("openapi/" + part + ".json"));
    }
    for (JsonNode path : whole.path("paths")) {
      path.valueStream()
          .filter(operation -> operation.has("responses"))
          .forEach(
              operation -> {
                addSelection((ObjectNode) operation, whole);
                addSecurity((ObjectNode) operation);
              });
    }
    return whole.without(SELECTION);
  }

  /** Gives an operation with an {@code x-selection} the parameters of a selection. */
  private static void addSelection(ObjectNode operation, JsonNode whole) {
    if (operation.remove(SELECTION) != null) {
      operation
          .withArrayProperty("parameters")
          .addAll(whole.path(SELECTION).valueStream().toList());
    }
  }

  /** Adds the key errors to an operation with an {@code x-right}, and marks any other as open. */
  private static void addSecurity(ObjectNode operation) {
    if (!operation.has("x-right")) {
      operation.putArray("security");
      return;
    }
    if (operation.has("x-token")) {
      ArrayNode either = operation.putArray("security");
      List.of("key", "token", "tokenInQuery").forEach(way -> either.addObject().putArray(way));
    }
    ObjectNode responses = operation.withObjectProperty("responses");
    responses.putObject("401").put("$ref", "#/components/responses/NoKey");
    responses.putIfAbsent("403", Json.object().put("$ref", "#/components/responses/NoRight"));
    responses.putIfAbsent("503", Json.object().put("$ref", "#/components/responses/Unavailable"));
  }
}
