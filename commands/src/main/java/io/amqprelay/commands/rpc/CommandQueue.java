package io.amqprelay.commands.rpc;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import com.fasterxml.jackson.databind.JsonNode;
import com.google.common.base.Ascii;
import com.rabbitmq.client.AMQP.BasicProperties;
import com.rabbitmq.client.Channel;
import com.rabbitmq.client.Delivery;
import io.amqprelay.client.concurrent.DaemonThreads;
import io.amqprelay.client.connect.ErrorState;
import io.amqprelay.client.connect.RebindSchedule;
import io.amqprelay.client.connect.ReconnectLoop;
import io.amqprelay.message.document.ReplayHeaders;
import io.amqprelay.message.json.Fields;
import io.amqprelay.message.json.Json;
import io.amqprelay.relay.Relay;
import io.amqprelay.relay.amqp.AmqpConnection;
import io.amqprelay.relay.amqp.Broker;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Takes commands from the command exchange, and answers them in {@link CommandOrder}. Its
 * connection is its own, so that commands are answered while the listeners are held back. One
 * thread owns its state.
 */
public final class CommandQueue implements AutoCloseable {
  private static final Logger log = LoggerFactory.getLogger(CommandQueue.class);

  private static final int PREFETCH = 8;
  private static final int CHECK_MILLIS = 250;

  private final Relay relay;
  private final Function<String, RpcMethods> methods;
  private final ErrorState error = new ErrorState("commands");
  private final ReconnectLoop loop = new ReconnectLoop(error);
  private final CommandOrder order = new CommandOrder();
  private boolean announced;
  private volatile boolean listening;

  /** {@code methods} gives the methods for whoever has sent a command. */
  public CommandQueue(Relay relay, Function<String, RpcMethods> methods) {
    this.relay = relay;
    this.methods = methods;
  }

  public void start() {
    DaemonThreads.start("commands", this::run);
  }

  /** Why commands are not handled; null while they are. */
  public @Nullable String outage() {
    return listening ? null : requireNonNullElse(error.cause(), "commands are not taken yet");
  }

  /** What to listen to, by the config document as it is now. */
  private record Source(Broker broker, String exchange) {}

  private Source source() {
    return new Source(
        requireNonNull(relay.broker()),
        requireNonNull(relay.config()).settings().commandExchange());
  }

  private void run() {
    while (!loop.isClosed() && !relay.booted()) {
      loop.sleep(Duration.ofMillis(10));
    }
    loop.run(this::connect);
  }

  private void connect() {
    Source source = source();
    try (AmqpConnection connection = source.broker().open("commands", () -> Json.COMMAND_BYTES)) {
      serve(connection, source);
    } catch (RuntimeException e) {
      listening = false;
      throw e;
    }
  }

  private void serve(AmqpConnection connection, Source source) {
    BlockingQueue<Delivery> commands = new LinkedBlockingQueue<>();
    AtomicBoolean cancelled = new AtomicBoolean();
    Channel channel = connection.channel();
    String queue = connection.call(channel, it -> it.queueDeclare().getQueue());
    connection.call(
        channel,
        it -> {
          it.basicQos(PREFETCH);
          return it.basicConsume(
              queue, (tag, command) -> commands.add(command), tag -> cancelled.set(true));
        });
    bind(connection, queue, source.exchange());
    RebindSchedule<String> rebinds = new RebindSchedule<>(1);
    while (!loop.isClosed() && !cancelled.get() && source.equals(source())) {
      if (!channel.isOpen()) {
        throw connection.failure(channel.getCloseReason());
      }
      rebinds.due(List.of(queue)).forEach(due -> bind(connection, due, source.exchange()));
      Delivery command = connection.call(channel, it -> commands.poll(CHECK_MILLIS, MILLISECONDS));
      if (command != null) {
        take(connection, channel, command);
      }
    }
    order.awaitChanges();
  }

  /** Acks first, so that changes which wait do not fill the prefetch and keep a status out. */
  private void take(AmqpConnection connection, Channel channel, Delivery command) {
    connection.call(
        channel,
        it -> {
          it.basicAck(command.getEnvelope().getDeliveryTag(), false);
          return command;
        });
    // A key with only the right to retry could otherwise have any stored text run as a command.
    Map<String, Object> headers = command.getProperties().getHeaders();
    if (headers != null && headers.containsKey(ReplayHeaders.RUN)) {
      log.warn("a republished message is no command, so it is ignored");
      return;
    }
    Runnable answer = () -> answerIfOpen(connection, channel, command);
    if (RpcDispatcher.onlyReads(command.getBody())) {
      order.read(answer);
    } else {
      order.change(command.getBody().length, answer);
    }
  }

  /** A command that waited while its connection was lost is dropped, like those still queued. */
  private void answerIfOpen(AmqpConnection connection, Channel channel, Delivery command) {
    try {
      if (!loop.isClosed() && channel.isOpen()) {
        answer(connection, channel, command);
      }
    } catch (RuntimeException e) {
      error.report(e);
      connection.close();
    }
  }

  private void bind(AmqpConnection connection, String queue, String exchange) {
    connection.ensureExchange(exchange, "fanout");
    // An existing exchange may have another type: topic needs the key "#", direct the empty one.
    for (String key : List.of("#", "")) {
      connection.call(channel -> channel.queueBind(queue, exchange, key));
    }
    listening = true;
    loop.succeeded();
    if (!announced) {
      announced = true;
      log.info("{} is ready for commands on the exchange {}", relay.id(), exchange);
    }
  }

  private void answer(AmqpConnection connection, Channel channel, Delivery command) {
    BasicProperties sent = command.getProperties();
    RpcDispatcher dispatcher =
        new RpcDispatcher(methods.apply(sender(sent)), relay::claimLeadership);
    JsonNode reply =
        AmqpConnection.skippedBytes(sent) > 0
            ? dispatcher.tooLarge()
            : dispatcher.handle(command.getBody());
    if (reply == null || sent.getReplyTo() == null) {
      return;
    }
    BasicProperties properties =
        new BasicProperties.Builder()
            .contentType("application/json")
            .correlationId(sent.getCorrelationId())
            .build();
    connection.call(
        channel,
        it -> {
          it.basicPublish("", sent.getReplyTo(), properties, Json.bytes(reply));
          return command;
        });
  }

  /** The broker checks a {@code user_id}. The header is only the sender's word. */
  private static String sender(BasicProperties sent) {
    Object named = sent.getHeaders() == null ? null : sent.getHeaders().get(RpcClient.SENDER);
    return Ascii.truncate(
        named != null && sent.getUserId() != null
            ? sent.getUserId() + ", as " + named
            : Objects.toString(named, requireNonNullElse(sent.getUserId(), "an AMQP client")),
        Fields.NAME_BYTES,
        "...");
  }

  @Override
  public void close() {
    loop.close();
    listening = false;
  }
}
