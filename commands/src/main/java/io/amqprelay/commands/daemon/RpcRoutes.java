package io.amqprelay.commands.daemon;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import io.amqprelay.commands.rpc.RpcClient;
import io.amqprelay.config.Config;
import io.amqprelay.gateways.auth.Right;
import io.amqprelay.http.server.HttpCall;
import io.amqprelay.http.server.HttpError;
import io.amqprelay.http.server.Reply;
import io.amqprelay.http.server.Route;
import io.amqprelay.message.json.Json;
import io.amqprelay.relay.Relay;
import io.amqprelay.relay.amqp.AmqpConnection;
import io.amqprelay.relay.amqp.Broker;
import java.util.List;
import java.util.Map;
import java.util.function.Function;

/**
 * Passes commands to the leader over the command exchange, so that they keep their one order, and
 * asks every relay for its status there.
 */
record RpcRoutes(Relay relay) {
  List<Route> routes() {
    return List.of(
        Route.post("/rpc", Right.ADMIN, this::answer),
        Route.get("/relays", Right.READ, call -> Reply.json(200, Map.of("relays", statuses()))));
  }

  List<JsonNode> statuses() {
    return ask(relay.id(), RpcClient::statuses);
  }

  private Reply answer(HttpCall call) {
    JsonNode command = call.json();
    List<JsonNode> requests = command.isArray() ? command.valueStream().toList() : List.of(command);
    if (requests.isEmpty() || requests.stream().anyMatch(RpcRoutes::onlyTheLeaderReplies)) {
      return Reply.json(200, send(call.command(), call.caller()));
    }
    // Every relay answers status, and none a notification. With a list at its end, the batch gets
    // one reply, from the leader, once it has all taken effect.
    ArrayNode batch = Json.array().addAll(requests);
    batch.addObject().put("id", 0).put("method", "list");
    JsonNode reply = send(Json.bytes(batch), call.caller());
    if (!(reply instanceof ArrayNode replies)) {
      return Reply.json(200, reply);
    }
    replies.remove(replies.size() - 1);
    return replies.isEmpty()
        ? Reply.bytes(204, Reply.JSON, new byte[0])
        : Reply.json(200, command.isArray() ? replies : replies.path(0));
  }

  private static boolean onlyTheLeaderReplies(JsonNode request) {
    return request.has("id") && !request.path("method").asText().equals("status");
  }

  private JsonNode send(byte[] command, String by) {
    return ask(by, client -> client.send(command, 1).get(0));
  }

  /** Commands are rare, so each has a connection of its own and nothing needs supervising. */
  private <T> T ask(String by, Function<RpcClient, T> question) {
    Config config = relay.config();
    Broker broker = relay.broker();
    if (config == null || broker == null) {
      throw new HttpError(503, String.join("; ", relay.outages()));
    }
    try (AmqpConnection connection = broker.open("http", config.settings()::maxMessageBytes)) {
      return question.apply(new RpcClient(connection, config.settings().commandExchange(), by));
    }
  }
}
