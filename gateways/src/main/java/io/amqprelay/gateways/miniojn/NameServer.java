package io.amqprelay.gateways.miniojn;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import io.amqprelay.gateways.plugin.Message;
import io.amqprelay.gateways.plugin.Settings;
import io.amqprelay.gateways.tcp.BadInputException;
import io.amqprelay.gateways.tcp.Codec;
import io.amqprelay.gateways.tcp.JsonData;
import io.amqprelay.gateways.tcp.Request;
import io.amqprelay.gateways.tcp.RequestHandler;
import io.amqprelay.gateways.tcp.TcpConnection;
import io.amqprelay.message.json.ConfigException;
import io.amqprelay.message.json.Json;

/**
 * The name server. Each name is one of the gateway's settings, so every relay gives the same
 * answer. Clients subscribe to {@code name} before they ask; that, like any other topic, needs no
 * action.
 */
record NameServer(Settings settings) implements RequestHandler {
  static final int PORT = 20803;
  static final Codec CODEC = new JsonCodec(new LengthPrefix(4));
  static final String SET = "name_set";
  static final String GET = "name_get";

  @Override
  public void handle(TcpConnection client, Request request) {
    if (request instanceof Request.Publish publish) {
      switch (publish.message().topic()) {
        case SET -> register(client, data(publish.message()));
        case GET -> lookUp(client, name(data(publish.message())));
        default -> {}
      }
    }
  }

  private void register(TcpConnection client, JsonNode server) {
    if (!server.hasNonNull("name") || !server.hasNonNull("ip") || !server.hasNonNull("port")) {
      throw new BadInputException(SET + " must be an object with name, ip and port");
    }
    client.await(settings.set(name(server.get("name")), server));
  }

  private void lookUp(TcpConnection client, String name) {
    JsonNode unknown = Json.object().put("name", name).putNull("ip").putNull("port");
    client.await(
        settings.get(name),
        found ->
            client.send(
                CODEC
                    .encode(Message.json("name", found.orElse(unknown)))
                    .orElseThrow(() -> new BadInputException("the answer does not fit a frame"))));
  }

  private static JsonNode data(Message message) {
    try {
      return Json.readCommand(JsonData.of(message).getBytes(UTF_8));
    } catch (ConfigException e) {
      throw new BadInputException(message.topic() + " repeats a key or nests too deep");
    }
  }

  private static String name(JsonNode name) {
    try {
      return Message.checkTopic(name.isTextual() || name.isNumber() ? name.asText() : "");
    } catch (IllegalArgumentException e) {
      throw new BadInputException(
          "a name must be a number, or a string of 1 to " + Message.NAME_BYTES + " bytes");
    }
  }
}
