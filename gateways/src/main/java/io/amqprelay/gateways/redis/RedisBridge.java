package io.amqprelay.gateways.redis;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.SECONDS;

import io.amqprelay.client.concurrent.DaemonThreads;
import io.amqprelay.client.concurrent.MemoryBudget;
import io.amqprelay.client.concurrent.MemoryLimiter.Account;
import io.amqprelay.client.connect.ReconnectLoop;
import io.amqprelay.gateways.AmqpEvents;
import io.amqprelay.gateways.BuiltInHandle;
import io.amqprelay.gateways.plugin.Message;
import io.amqprelay.gateways.plugin.Report;
import io.amqprelay.gateways.plugin.Running;
import java.util.Arrays;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Carries messages both ways over the current {@link RedisConnections}. Its own thread reconnects;
 * messages pass on Lettuce's threads and the gateway's.
 */
final class RedisBridge implements Running {
  private static final Logger log = LoggerFactory.getLogger(RedisBridge.class);
  private static final int FIRST_ATTEMPT_SECONDS = 5;

  private final RedisEndpoint endpoint;
  private final ChannelPatterns patterns;
  private final BuiltInHandle relay;
  private final Account unanswered;
  private final ReconnectLoop loop;
  private final Thread thread = DaemonThreads.create("redis", this::run);
  private final AtomicLong nextWarning = new AtomicLong(System.nanoTime());
  private final CompletableFuture<Void> attempted = new CompletableFuture<>();
  private volatile @Nullable RedisConnections connections;

  RedisBridge(RedisEndpoint endpoint, ChannelPatterns patterns, BuiltInHandle relay) {
    this.endpoint = endpoint;
    this.patterns = patterns;
    this.relay = relay;
    unanswered = relay.newAccount(MemoryBudget.LIVE_DELIVERIES);
    loop = new ReconnectLoop(this::disconnected, () -> report(Report::running));
  }

  /** Waits for the first attempt, so that the state {@code running} means connected. */
  Running start() {
    thread.start();
    attempted.copy().completeOnTimeout(null, FIRST_ATTEMPT_SECONDS, SECONDS).join();
    synchronized (this) {
      if (!attempted.isDone()) {
        relay.report().waiting("connecting to Redis at " + endpoint);
      }
    }
    return this;
  }

  private synchronized void report(Consumer<Report> state) {
    state.accept(relay.report());
    attempted.complete(null);
  }

  private void disconnected(RuntimeException failure) {
    connections = null;
    report(state -> state.waiting("no connection to Redis at " + endpoint + ": " + cause(failure)));
  }

  private void run() {
    try (var connector = new RedisConnector(endpoint)) {
      if (!patterns.out().isEmpty()) {
        // The broker cannot match Redis's patterns, so all events are filtered here.
        relay.subscribeToAll("out", this::publishToRedis).get();
      }
      loop.run(() -> serve(connector));
    } catch (InterruptedException | ExecutionException | RuntimeException e) {
      if (!loop.isClosed()) {
        report(state -> state.failed(cause(e)));
      }
    }
  }

  private void serve(RedisConnector connector) {
    try (var opened = new RedisConnections(connector, patterns, relay, this::publishToBroker)) {
      connections = opened;
      log.info("gateway redis is connected to {}", endpoint);
      loop.succeeded();
      opened.awaitFailure();
    } catch (InterruptedException closed) {
      log.debug("gateway redis is closed");
    }
  }

  private void publishToBroker(byte[] channel, byte[] data) {
    String topic = new String(channel, UTF_8);
    try {
      if (!Arrays.equals(topic.getBytes(UTF_8), channel)) {
        throw new IllegalArgumentException("its channel is not UTF-8");
      }
      if (data.length > Message.DATA_BYTES) {
        throw new IllegalArgumentException("it has over " + (Message.DATA_BYTES >> 20) + " MiB");
      }
      var unused = relay.publishReceived(Message.of(topic, data)).exceptionally(this::unpublished);
    } catch (IllegalArgumentException e) {
      countMissed("skipped", "a message from Redis: " + e.getMessage());
    }
  }

  @SuppressWarnings("NullAway") // A future of Void holds null.
  private Void unpublished(Throwable failure) {
    countMissed("unpublished", "a message from Redis: " + cause(failure));
    return null;
  }

  private void publishToRedis(Message event) {
    byte[] channel = event.topic().getBytes(UTF_8);
    if (!patterns.goesOut(channel)) {
      return;
    }
    RedisConnections current = connections;
    long heapBytes = AmqpEvents.heapBytes(event.data(), null);
    if (current == null || !unanswered.tryAcquireAtLeastOne(heapBytes)) {
      countMissed(
          "dropped",
          "an event for Redis: " + (current == null ? "no connection" : "Redis is behind"));
      return;
    }
    var unused =
        current
            .publish(channel, event.data())
            .whenComplete(
                (receivers, failure) -> {
                  unanswered.release(heapBytes);
                  if (failure == null) {
                    relay.report().count("sent", 1);
                  } else {
                    countMissed("dropped", "an event for Redis: " + cause(failure));
                  }
                });
  }

  /** Counts every missed message, and logs at most one a second. */
  private void countMissed(String counter, String what) {
    relay.report().count(counter, 1);
    long now = System.nanoTime();
    long due = nextWarning.get();
    if (now - due >= 0 && nextWarning.compareAndSet(due, now + 1_000_000_000)) {
      log.warn("gateway redis misses {}", what);
    }
  }

  private static String cause(Throwable failure) {
    Throwable root = failure;
    while (root.getCause() != null) {
      root = root.getCause();
    }
    String message = root.getMessage() == null ? root.toString() : root.getMessage();
    return message.matches("(?s)(NOAUTH|WRONGPASS).*")
        ? "it refuses the login; check " + RedisEndpoint.PASSWORD_VARIABLE
        : message;
  }

  @Override
  public void close() throws InterruptedException {
    loop.close();
    thread.interrupt();
    thread.join();
  }
}
