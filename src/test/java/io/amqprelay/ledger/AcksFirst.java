package io.amqprelay.ledger;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.rabbitmq.client.Channel;
import com.rabbitmq.client.Delivery;
import io.amqprelay.gateways.plugin.Running;
import io.amqprelay.harness.Amqp;
import io.amqprelay.harness.JsonNodes;
import io.amqprelay.harness.PlainCouchClient;
import io.amqprelay.harness.Site;
import io.amqprelay.harness.Unchecked;
import java.io.IOException;
import java.util.LinkedHashMap;
import java.util.Map;

/**
 * A consumer with the classic flaw: it acks a message on arrival, and stores it later. Here that is
 * as late as can be, on a clean stop, so that whatever it acked before a kill is sure to be lost.
 */
final class AcksFirst implements ConsumerUnderTest {
  @Override
  public Running start(Site site, String amqpUrl, String couchUrl) {
    Amqp amqp = new Amqp(amqpUrl);
    Map<String, JsonNode> held = new LinkedHashMap<>();
    for (JsonNode spec : site.config().get("listen")) {
      Unchecked.run(() -> consume(amqp.connection().createChannel(), spec, held));
    }
    return new Running(
        amqp::close,
        () -> {
          amqp.close();
          ObjectNode bulk = JsonNodes.MAPPER.createObjectNode();
          synchronized (held) {
            bulk.putArray("docs").addAll(held.values());
          }
          PlainCouchClient couch = new PlainCouchClient(couchUrl);
          couch.createDb(site.messageDb());
          couch.post(site.messageDb() + "/_bulk_docs", bulk);
        });
  }

  private static void consume(Channel channel, JsonNode spec, Map<String, JsonNode> held)
      throws IOException {
    String queue = spec.get("id").asText();
    boolean stream = spec.at("/queue/arguments/x-queue-type").asText().equals("stream");
    channel.basicQos(1_000);
    channel.basicConsume(
        queue,
        false,
        stream ? Map.of("x-stream-offset", "first") : Map.of(),
        (tag, message) -> {
          JsonNode document = document(queue, message);
          synchronized (held) {
            held.putIfAbsent(queue + document.get("body"), document);
          }
          channel.basicAck(message.getEnvelope().getDeliveryTag(), false);
        },
        tag -> {});
  }

  private static JsonNode document(String queue, Delivery message) {
    ObjectNode document = JsonNodes.MAPPER.createObjectNode().put("seq", System.nanoTime());
    document.put("feed", queue).put("routing_key", queue).put("listener", queue);
    document.putObject("properties").put("message_id", message.getProperties().getMessageId());
    String text = new String(message.getBody(), UTF_8);
    return document.put("format", "json").put("original", text).set("body", JsonNodes.parse(text));
  }
}
