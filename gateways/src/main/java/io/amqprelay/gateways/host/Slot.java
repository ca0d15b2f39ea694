package io.amqprelay.gateways.host;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.amqprelay.config.Json;
import io.amqprelay.gateways.auth.ApiKeys;
import io.amqprelay.gateways.plugin.Gateway;
import io.amqprelay.gateways.plugin.Running;
import io.amqprelay.relay.concurrent.Backoff;
import io.amqprelay.relay.concurrent.Deadline;
import io.amqprelay.relay.concurrent.Sleeper;
import io.amqprelay.relay.server.ErrorState;
import java.time.Duration;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The life of one gateway: start, watch, close, and start again. It has a thread of its own, so a
 * gateway that hangs holds up no other, and an old run has freed its port before the next starts.
 */
final class Slot {
  private static final Logger log = LoggerFactory.getLogger(Slot.class);
  private static final Duration WATCH = Duration.ofSeconds(1);

  /** A run that lasted this long makes the next start a quick one again. */
  private static final Duration SETTLED = Duration.ofSeconds(30);

  /** A change in any of these takes a new start. */
  record Wanted(ObjectNode options, Bus bus, boolean standby) {}

  private final Gateway gateway;
  private final ApiKeys keys;
  private final ErrorState failure;
  private final Counts counts = new Counts();
  private final Sleeper alarm = new Sleeper();
  private final Backoff backoff = new Backoff(Duration.ofMillis(500), Duration.ofSeconds(10));
  private final CompletableFuture<Void> ended = new CompletableFuture<>();
  private volatile @Nullable Wanted wanted;
  private volatile @Nullable Run latest;
  private volatile @Nullable Run started;
  private volatile boolean ending;

  Slot(Gateway gateway, ApiKeys keys) {
    this.gateway = gateway;
    this.keys = keys;
    failure = new ErrorState("gateway " + Patience.line(gateway.name()));
    Thread thread = new Thread(new Threads(), this::live, "gateway-slot");
    thread.setDaemon(true);
    thread.start();
  }

  /** The threads that the gateway starts inherit it, so that one's death is not the relay's. */
  private final class Threads extends ThreadGroup {
    Threads() {
      super("gateway");
    }

    @Override
    public void uncaughtException(Thread thread, Throwable cause) {
      if (cause instanceof OutOfMemoryError) {
        super.uncaughtException(thread, cause);
        return;
      }
      log.debug("a gateway's thread failed", cause);
      Run run = latest;
      if (run != null) {
        run.failed("its thread " + thread.getName() + " failed: " + Patience.reason(cause));
      }
    }
  }

  /** Null turns it off. */
  void want(@Nullable Wanted next) {
    if (!Objects.equals(wanted, next)) {
      wanted = next;
      alarm.wake();
    }
  }

  CompletableFuture<Void> end() {
    ending = true;
    wanted = null;
    alarm.wake();
    return ended;
  }

  private void live() {
    while (!ending) {
      Wanted now = wanted;
      if (now == null || now.standby()) {
        alarm.sleep(Duration.ofDays(1));
        continue;
      }
      run(now);
      Deadline again = Deadline.in(backoff.next());
      while (now.equals(wanted) && !again.passed()) {
        alarm.sleep(Duration.ofMillis(again.millisLeft()));
      }
    }
    ended.complete(null);
  }

  private void run(Wanted now) {
    try (Run run = new Run(gateway.name(), now.bus(), keys, counts)) {
      latest = run;
      Running running =
          Patience.call(
              "starting",
              () ->
                  requireNonNull(
                      gateway.start(now.options().deepCopy(), run), "start returned null"),
              this::close);
      run.deliverTo(running);
      started = run;
      failure.clear();
      log.info("gateway {} started", gateway.name());
      watch(now, run);
      started = null;
      run.endDeliveries();
      close(running);
    } catch (Patience.Failed e) {
      failure.report(Patience.reason(e));
      log.debug("a gateway did not start", e);
    }
  }

  private void watch(Wanted now, Run run) {
    Deadline settled = Deadline.in(SETTLED);
    while (now.equals(wanted)) {
      String cause = run.failure();
      if (cause != null) {
        failure.report(cause);
        return;
      }
      if (settled.passed()) {
        backoff.reset();
      }
      alarm.sleep(WATCH);
    }
    backoff.reset();
  }

  private void close(Running running) {
    try {
      Patience.call(
          "closing",
          () -> {
            running.close();
            return running;
          },
          late -> {});
      log.info("gateway {} stopped", gateway.name());
    } catch (Patience.Failed e) {
      log.warn("gateway {} did not stop cleanly: {}", gateway.name(), e.getMessage());
    }
  }

  /** Empty once it is off. */
  Optional<ObjectNode> status() {
    Wanted now = wanted;
    Run run = started;
    if (run != null) {
      String cause = run.waitsFor();
      return Optional.of(status(cause == null ? "running" : "waiting", run.clients(), cause));
    } else if (now == null) {
      return Optional.empty();
    } else if (now.standby()) {
      return Optional.of(status("standby", 0, null));
    }
    String cause = failure.cause();
    return Optional.of(status(cause == null ? "starting" : "failed", 0, cause));
  }

  private ObjectNode status(String state, int clients, @Nullable String error) {
    ObjectNode json = status(gateway.name(), state, clients, counts.all(), error);
    Wanted now = wanted;
    if (now != null && now.bus().roster().loaded().isDone()) {
      json.setAll(KeptStatus.of(now.bus().roster().of(gateway.name())));
    }
    return json;
  }

  static ObjectNode status(
      String name, String state, int clients, Map<String, Long> counts, @Nullable String error) {
    ObjectNode json = Json.object().put("name", name).put("state", state).put("clients", clients);
    counts.forEach(json.putObject("counts")::put);
    return json.put("error", error);
  }
}
