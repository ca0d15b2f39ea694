package io.amqprelay.gateways.redis;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.amqprelay.gateways.plugin.Handle;
import io.amqprelay.gateways.plugin.Message;
import io.amqprelay.gateways.plugin.Report;
import io.amqprelay.gateways.plugin.Running;
import java.util.Arrays;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Carries messages both ways over the present {@link RedisConnections}. Its thread makes a new link
 * whenever there is none; messages pass on Lettuce's threads and the gateway's.
 */
final class RedisBridge implements Running {
  private static final Logger LOG = LoggerFactory.getLogger(RedisBridge.class);
  private static final long FIRST_PAUSE_MILLIS = 100;
  private static final long LONGEST_PAUSE_MILLIS = 5_000;
  private static final int UNANSWERED_BYTES = 32 << 20;
  private static final int COMMAND_OVERHEAD = 512;

  private final RedisEndpoint target;
  private final ChannelPatterns routes;
  private final Handle relay;
  private final Thread thread = new Thread(this::keepLinked, "redis-link");
  private final AtomicLong unanswered = new AtomicLong();
  private final AtomicLong nextWarning = new AtomicLong(System.nanoTime());
  private final CompletableFuture<Boolean> attempted = new CompletableFuture<>();
  private volatile @Nullable RedisConnections link;
  private boolean reported;

  private RedisBridge(RedisEndpoint target, ChannelPatterns routes, Handle relay) {
    this.target = target;
    this.routes = routes;
    this.relay = relay;
  }

  static Running start(RedisEndpoint target, ChannelPatterns routes, Handle relay) {
    var bridge = new RedisBridge(target, routes, relay);
    bridge.thread.setDaemon(true);
    bridge.thread.start();
    bridge.awaitFirstAttempt();
    return bridge;
  }

  /** The gateway is starting meanwhile: {@code running} is to mean that there is a link. */
  private void awaitFirstAttempt() {
    if (!attempted.completeOnTimeout(false, LONGEST_PAUSE_MILLIS, MILLISECONDS).join()) {
      synchronized (this) {
        if (!reported) {
          relay.report().waiting("connecting to Redis at " + target);
        }
      }
    }
  }

  private synchronized void report(Consumer<Report> state) {
    state.accept(relay.report());
    reported = true;
    attempted.complete(true);
  }

  private void keepLinked() {
    try (var dialer = new RedisConnector(target)) {
      if (!routes.out().isEmpty()) {
        // Redis's patterns are not the broker's, so the choice is made here.
        relay.subscribeToAll("out", this::sendOut).get();
      }
      long pause = FIRST_PAUSE_MILLIS;
      while (true) {
        try (var fresh = new RedisConnections(dialer, routes, relay, this::takeIn)) {
          link = fresh;
          pause = FIRST_PAUSE_MILLIS;
          LOG.info("gateway redis is linked to {}", target);
          report(Report::running);
          fresh.watch();
        } catch (RuntimeException e) {
          link = null;
          if (thread.isInterrupted()) {
            throw new InterruptedException();
          }
          report(state -> state.waiting("no link to Redis at " + target + ": " + cause(e)));
        }
        Thread.sleep(pause);
        pause = Math.min(2 * pause, LONGEST_PAUSE_MILLIS);
      }
    } catch (InterruptedException closed) {
      LOG.debug("gateway redis is closed");
    } catch (Exception e) {
      report(state -> state.failed(cause(e)));
    }
  }

  private void takeIn(byte[] channel, byte[] data) {
    String topic = new String(channel, UTF_8);
    try {
      if (!Arrays.equals(topic.getBytes(UTF_8), channel)) {
        throw new IllegalArgumentException("its channel is not UTF-8");
      }
      if (data.length > Message.DATA_BYTES) {
        throw new IllegalArgumentException("it has over " + (Message.DATA_BYTES >> 20) + " MiB");
      }
      var unused =
          relay
              .publish(Message.of(topic, data))
              .whenComplete(
                  (confirmed, failure) -> {
                    if (failure != null) {
                      miss("unpublished", "a message from Redis: " + cause(failure));
                    }
                  });
    } catch (IllegalArgumentException e) {
      miss("skipped", "a message from Redis: " + e.getMessage());
    }
  }

  private void sendOut(Message event) {
    byte[] channel = event.topic().getBytes(UTF_8);
    if (!routes.goesOut(channel)) {
      return;
    }
    RedisConnections present = link;
    if (present == null || unanswered.get() >= UNANSWERED_BYTES) {
      miss("dropped", "an event for Redis: " + (present == null ? "no link" : "Redis is behind"));
      return;
    }
    int weight = event.data().length + COMMAND_OVERHEAD;
    unanswered.addAndGet(weight);
    var unused =
        present
            .publish(channel, event.data())
            .whenComplete(
                (receivers, failure) -> {
                  unanswered.addAndGet(-weight);
                  if (failure == null) {
                    relay.report().count("sent", 1);
                  } else {
                    miss("dropped", "an event for Redis: " + cause(failure));
                  }
                });
  }

  /** Counts each, and logs one a second. */
  private void miss(String counter, String what) {
    relay.report().count(counter, 1);
    long now = System.nanoTime();
    long due = nextWarning.get();
    if (now - due >= 0 && nextWarning.compareAndSet(due, now + 1_000_000_000)) {
      LOG.warn("gateway redis misses {}", what);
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
    thread.interrupt();
    thread.join();
  }
}
