package io.amqprelay.commands.rpc;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import com.fasterxml.jackson.databind.JsonNode;
import com.rabbitmq.client.AMQP.BasicProperties;
import com.rabbitmq.client.Channel;
import com.rabbitmq.client.Delivery;
import io.amqprelay.config.Json;
import io.amqprelay.relay.Relay;
import io.amqprelay.relay.amqp.AmqpConnection;
import io.amqprelay.relay.amqp.Broker;
import io.amqprelay.relay.concurrent.Backoff;
import io.amqprelay.relay.concurrent.DaemonThreads;
import io.amqprelay.relay.concurrent.Deadline;
import io.amqprelay.relay.concurrent.Sleeper;
import io.amqprelay.relay.server.ErrorState;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Takes commands from the command exchange, one at a time and in order. Its connection is its own,
 * so that commands are answered while the listeners are held back. One thread owns its state.
 */
public final class CommandQueue implements AutoCloseable {
  private static final Logger log = LoggerFactory.getLogger(CommandQueue.class);

  private static final int PREFETCH = 8;
  private static final int CHECK_MILLIS = 250;

  /** Nothing tells a queue that its exchange was deleted, so the binding is renewed. */
  private static final Duration REBIND = Duration.ofSeconds(5);

  private final Relay relay;
  private final RpcDispatcher dispatcher;
  private final ErrorState trouble = new ErrorState("commands");
  private final Backoff backoff = new Backoff();
  private final Sleeper pause = new Sleeper();
  private boolean announced;
  private volatile boolean listening;
  private volatile boolean closed;

  public CommandQueue(Relay relay, RpcMethods methods) {
    this.relay = relay;
    dispatcher = new RpcDispatcher(methods, relay::claimLeadership);
  }

  public void start() {
    DaemonThreads.start("commands", this::run);
  }

  /** Why commands are not handled; null while they are. */
  public @Nullable String outage() {
    return listening ? null : requireNonNullElse(trouble.cause(), "commands are not taken yet");
  }

  /** What to listen to, by the config document as it is now. */
  private record Source(Broker broker, String exchange) {}

  private Source source() {
    return new Source(
        requireNonNull(relay.broker()),
        requireNonNull(relay.config()).settings().commandExchange());
  }

  private void run() {
    while (!closed && !relay.booted()) {
      pause.sleep(Duration.ofMillis(10));
    }
    while (!closed) {
      Source source = source();
      try (AmqpConnection link = source.broker().open("commands", () -> Json.COMMAND_BYTES)) {
        serve(link, source);
      } catch (RuntimeException e) {
        listening = false;
        trouble.report(e);
        pause.sleep(backoff.next());
      }
    }
  }

  private void serve(AmqpConnection link, Source source) {
    BlockingQueue<Delivery> commands = new LinkedBlockingQueue<>();
    AtomicBoolean cancelled = new AtomicBoolean();
    Channel channel = link.channel();
    String queue = link.call(channel, it -> it.queueDeclare().getQueue());
    link.call(
        channel,
        it -> {
          it.basicQos(PREFETCH);
          return it.basicConsume(
              queue, (tag, command) -> commands.add(command), tag -> cancelled.set(true));
        });
    Deadline rebind = Deadline.now();
    while (!closed && !cancelled.get() && source.equals(source())) {
      if (!channel.isOpen()) {
        throw link.failure(channel.getCloseReason());
      }
      if (rebind.passed()) {
        bind(link, queue, source.exchange());
        rebind = Deadline.in(REBIND);
      }
      Delivery command = link.call(channel, it -> commands.poll(CHECK_MILLIS, MILLISECONDS));
      if (command != null && !closed) {
        answer(link, channel, command);
      }
    }
  }

  private void bind(AmqpConnection link, String queue, String exchange) {
    link.ensureExchange(exchange, "fanout");
    // One that existed may be of another type: a topic exchange needs the first, a direct the
    // second.
    for (String key : List.of("#", "")) {
      link.call(channel -> channel.queueBind(queue, exchange, key));
    }
    listening = true;
    trouble.clear();
    backoff.reset();
    if (!announced) {
      announced = true;
      log.info("{} is ready for commands on the exchange {}", relay.id(), exchange);
    }
  }

  private void answer(AmqpConnection link, Channel channel, Delivery command) {
    BasicProperties sent = command.getProperties();
    JsonNode reply =
        AmqpConnection.skippedBytes(sent) > 0
            ? dispatcher.tooLarge()
            : dispatcher.handle(command.getBody());
    BasicProperties properties =
        new BasicProperties.Builder()
            .contentType("application/json")
            .correlationId(sent.getCorrelationId())
            .build();
    link.call(
        channel,
        it -> {
          if (reply != null && sent.getReplyTo() != null) {
            it.basicPublish("", sent.getReplyTo(), properties, Json.bytes(reply));
          }
          it.basicAck(command.getEnvelope().getDeliveryTag(), false);
          return command;
        });
  }

  @Override
  public void close() {
    closed = true;
    listening = false;
    pause.wake();
  }
}
