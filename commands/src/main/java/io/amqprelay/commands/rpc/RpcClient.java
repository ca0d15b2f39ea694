package io.amqprelay.commands.rpc;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import com.fasterxml.jackson.databind.JsonNode;
import com.rabbitmq.client.AMQP.BasicProperties;
import com.rabbitmq.client.Channel;
import io.amqprelay.client.concurrent.Deadline;
import io.amqprelay.client.connect.ServerException;
import io.amqprelay.message.json.ConfigException;
import io.amqprelay.message.json.Json;
import io.amqprelay.relay.amqp.AmqpConnection;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.BooleanSupplier;

/**
 * Sends commands to the relays on a command exchange. Thread-safe: each call has its own channel.
 */
public final class RpcClient {
  /** The header that names a command's sender, for the history. */
  static final String SENDER = "x-relay-by";

  private static final Duration ANSWER = Duration.ofSeconds(30);

  /** How long to wait for a further relay's status. */
  private static final Duration FURTHER_REPLY = Duration.ofMillis(400);

  /** How long to wait for a first status, once a relay's queue is known to be out of reach. */
  private static final Duration STATUS_AFTER_NACK = Duration.ofSeconds(5);

  /** RabbitMQ's direct reply-to. It needs no queue, which would outlive a node that dies. */
  private static final String REPLY_TO = "amq.rabbitmq.reply-to";

  private final AmqpConnection connection;
  private final String exchange;
  private final String by;

  /** No relay took the command, so it had no effect. */
  public static final class NoRelay extends ServerException {
    NoRelay(String exchange) {
      super("no relay listens on the exchange " + exchange + "; start one with: amqp-relay run");
    }
  }

  /** The connection stays the caller's to close. */
  public RpcClient(AmqpConnection connection, String exchange, String by) {
    this.by = by;
    this.connection = connection;
    this.exchange = exchange;
  }

  /**
   * A method's result.
   *
   * @throws ConfigException if the relay finds the parameters wrong
   * @throws ServerException for any other error
   */
  public JsonNode call(String method, JsonNode params) {
    return result(send(request(method, params), 1).get(0));
  }

  /** The status of each relay, the leader first. Each backlog counts what all of them hold. */
  public List<JsonNode> statuses() {
    List<JsonNode> statuses =
        send(request("status", Json.object()), Integer.MAX_VALUE).stream()
            .map(RpcClient::result)
            .sorted(
                Comparator.comparing((JsonNode status) -> !status.path("lead").asBoolean())
                    .thenComparing(status -> status.path("relay").asText()))
            .toList();
    return statuses.stream().map(status -> Backlogs.withHeldByOthers(status, statuses)).toList();
  }

  private static byte[] request(String method, JsonNode params) {
    return Json.bytes(
        Json.object()
            .put("jsonrpc", "2.0")
            .put("id", 1)
            .put("method", method)
            .set("params", params));
  }

  private static JsonNode result(JsonNode reply) {
    if (reply.has("result")) {
      return reply.path("result");
    }
    String message = reply.path("error").path("message").asText();
    int code = reply.path("error").path("code").asInt();
    throw code == RpcErrorCode.SERVER_REFUSED.number() || code == RpcErrorCode.INTERNAL.number()
        ? new ServerException(message)
        : new ConfigException(message);
  }

  /**
   * Sends a command's bytes. Every relay answers one that asks only for {@code status}; the leader
   * alone answers any other.
   *
   * @param most how many replies to wait for; at least one is returned
   */
  public List<JsonNode> send(byte[] command, int most) {
    if (connection.unlessMissing(channel -> channel.exchangeDeclarePassive(exchange)).isEmpty()) {
      throw new NoRelay(exchange);
    }
    Channel own = connection.channel();
    try {
      return connection.call(own, channel -> exchange(channel, command, most));
    } finally {
      connection.close(own);
    }
  }

  private List<JsonNode> exchange(Channel channel, byte[] command, int most)
      throws IOException, InterruptedException {
    BlockingQueue<byte[]> arrived = new LinkedBlockingQueue<>();
    AtomicBoolean returned = new AtomicBoolean();
    AtomicBoolean nacked = new AtomicBoolean();
    channel.basicConsume(REPLY_TO, true, (tag, reply) -> arrived.add(reply.getBody()), tag -> {});
    channel.addReturnListener(unroutable -> returned.set(true));
    channel.addConfirmListener((tag, multiple) -> {}, (tag, multiple) -> nacked.set(true));
    channel.confirmSelect();
    BasicProperties properties =
        new BasicProperties.Builder()
            .contentType("application/json")
            .replyTo(REPLY_TO)
            .headers(Map.of(SENDER, by))
            .build();
    channel.basicPublish(exchange, "", true, properties, command);
    // Only a reply counts. A relay's queue stays bound while its node is dead or silent, and the
    // broker then nacks or never confirms, though the other relays have the command.
    Deadline statusDue = Deadline.in(STATUS_AFTER_NACK);
    BooleanSupplier nobody =
        () -> returned.get() || (most > 1 && nacked.get() && statusDue.passed());
    Deadline.in(ANSWER)
        .await(() -> !arrived.isEmpty() || nobody.getAsBoolean() || !channel.isOpen());
    if (arrived.isEmpty() && nobody.getAsBoolean()) {
      throw new NoRelay(exchange);
    } else if (arrived.isEmpty() && !channel.isOpen()) {
      throw new ServerException(
          connection.failure(channel.getCloseReason()).getMessage()
              + "; the command may take effect");
    }
    List<JsonNode> replies = new ArrayList<>();
    while (replies.size() < most) {
      byte[] reply = arrived.poll(FURTHER_REPLY.toMillis(), MILLISECONDS);
      if (reply == null) {
        break;
      }
      replies.add(Json.MAPPER.readTree(reply));
    }
    if (replies.isEmpty()) {
      throw new ServerException(
          "no relay answered within %d s, though the command may take effect; see the relay's log"
              .formatted(ANSWER.toSeconds()));
    }
    return replies;
  }
}
