package io.amqprelay.harness;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import com.rabbitmq.client.AMQP.BasicProperties;
import com.rabbitmq.client.Delivery;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.LinkedBlockingQueue;

/** JSON-RPC over a command exchange, as any client of the relay would speak it. */
public record Rpc(Amqp amqp, String exchange) {
  private static final Duration TIMEOUT = Duration.ofSeconds(60);

  public static JsonNode request(String method, JsonNode params) {
    return JsonNodes.json("{jsonrpc: '2.0', id: 1, method: '%s', params: %s}", method, params);
  }

  /** The replies to a body, in order: as soon as there are {@code wanted}, or else at the limit. */
  public List<JsonNode> replies(String body, int wanted, Duration limit) {
    return replies(List.of(body), wanted, limit);
  }

  /** The same for several bodies, which are sent in order and share one reply queue. */
  public List<JsonNode> replies(List<String> bodies, int wanted, Duration limit) {
    return amqp.onChannel(
        channel -> {
          var arrived = new LinkedBlockingQueue<Delivery>();
          var queue = channel.queueDeclare().getQueue();
          channel.basicConsume(queue, true, (tag, reply) -> arrived.add(reply), tag -> {});
          var correlation = UUID.randomUUID().toString();
          var properties =
              new BasicProperties.Builder().replyTo(queue).correlationId(correlation).build();
          channel.exchangeDeclarePassive(exchange);
          for (var body : bodies) {
            channel.basicPublish(exchange, "any.key", properties, body.getBytes(UTF_8));
          }
          long deadline = System.nanoTime() + limit.toNanos();
          var replies = new ArrayList<JsonNode>();
          while (replies.size() < wanted) {
            var reply = arrived.poll((deadline - System.nanoTime()) / 1_000_000, MILLISECONDS);
            if (reply == null) {
              break;
            }
            if (!correlation.equals(reply.getProperties().getCorrelationId())) {
              throw new AssertionError("a reply has the wrong correlation_id");
            }
            replies.add(JsonNodes.parse(new String(reply.getBody(), UTF_8)));
          }
          return replies;
        });
  }

  /** The first reply to a body, envelope and all. */
  public JsonNode send(String body) {
    return replies(body, 1, TIMEOUT).stream()
        .findFirst()
        .orElseThrow(() -> new AssertionError("no relay answered " + body));
  }

  /** A method's result; throws if the reply is an error. */
  public JsonNode call(String method, JsonNode params) {
    return member("result", method, params);
  }

  /** A method's error; throws if the reply is a result. */
  public JsonNode error(String method, JsonNode params) {
    return member("error", method, params);
  }

  public JsonNode add(JsonNode spec) {
    return call("add", spec);
  }

  public JsonNode remove(String id) {
    return call("remove", JsonNodes.MAPPER.createObjectNode().put("id", id));
  }

  /** The specs that {@code list} gives. */
  public JsonNode list() {
    return call("list", JsonNodes.json("{}")).get("listeners");
  }

  /** The status of whichever relay answers first. */
  public JsonNode status() {
    return call("status", JsonNodes.json("{}"));
  }

  /** One listener's entry in {@link #status}, or a missing node. */
  public JsonNode status(String listener) {
    return status()
        .get("listeners")
        .valueStream()
        .filter(entry -> entry.get("id").asText().equals(listener))
        .findFirst()
        .orElse(JsonNodes.MAPPER.missingNode());
  }

  /** The statuses that arrive within the limit, at most {@code relays} of them. */
  public List<JsonNode> statuses(int relays, Duration limit) {
    return replies(request("status", JsonNodes.json("{}")).toString(), relays, limit).stream()
        .map(reply -> reply.path("result"))
        .toList();
  }

  /** Waits until this many relays answer and one of them leads. */
  public void awaitRelays(int relays) {
    await("answers from " + relays + " relays, one the leader")
        .atMost(TIMEOUT)
        .ignoreExceptions()
        .until(
            () -> {
              var statuses = statuses(relays, Duration.ofMillis(500));
              return statuses.size() == relays
                  && statuses.stream().anyMatch(status -> status.path("lead").asBoolean());
            });
  }

  private JsonNode member(String name, String method, JsonNode params) {
    var reply = send(request(method, params).toString());
    if (!reply.has(name)) {
      throw new AssertionError("no " + name + " for " + method + " " + params + ": " + reply);
    }
    return reply.get(name);
  }
}
