package io.amqprelay.gateways.lifecycle;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.amqprelay.client.concurrent.Backoff;
import io.amqprelay.client.concurrent.Deadline;
import io.amqprelay.client.concurrent.MemoryBudget;
import io.amqprelay.client.concurrent.MemoryLimiter;
import io.amqprelay.client.concurrent.SerialExecutor;
import io.amqprelay.client.concurrent.Sleeper;
import io.amqprelay.client.connect.ErrorState;
import io.amqprelay.gateways.GatewayContext;
import io.amqprelay.gateways.GatewayCounters;
import io.amqprelay.gateways.GatewayErrors;
import io.amqprelay.gateways.auth.ApiKeys;
import io.amqprelay.gateways.plugin.Gateway;
import io.amqprelay.gateways.plugin.Running;
import io.amqprelay.message.json.Json;
import java.time.Duration;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Starts, watches, closes and restarts one gateway. It has a thread of its own, so a gateway that
 * hangs holds up no other, and a gateway has freed its port before it starts again.
 */
final class GatewaySupervisor {
  private static final Logger log = LoggerFactory.getLogger(GatewaySupervisor.class);
  private static final Duration CHECK_INTERVAL = Duration.ofSeconds(1);

  /** A gateway that has run for this long has its backoff reset. */
  private static final Duration STABLE_AFTER = Duration.ofSeconds(30);

  /** A change in any of these restarts the gateway. */
  record DesiredState(ObjectNode options, EventExchange exchange, boolean standby) {}

  private final Gateway gateway;
  private final ApiKeys keys;
  private final Function<MemoryBudget, MemoryLimiter> limiters;
  private final ErrorState failure;
  private final GatewayCounters counters = new GatewayCounters();
  private final Sleeper sleeper = new Sleeper();
  private final Backoff backoff = new Backoff(Duration.ofMillis(500), Duration.ofSeconds(10));
  private final CompletableFuture<Void> ended = new CompletableFuture<>();
  private volatile @Nullable DesiredState desired;
  private volatile @Nullable GatewayHandle latest;
  private volatile @Nullable GatewayHandle started;
  private volatile boolean ending;

  GatewaySupervisor(Gateway gateway, ApiKeys keys, Function<MemoryBudget, MemoryLimiter> limiters) {
    this.gateway = gateway;
    this.limiters = limiters;
    this.keys = keys;
    failure = new ErrorState("gateway " + GatewayErrors.oneLine(gateway.name()));
    Thread thread = new Thread(new GatewayThreadGroup(), this::supervise, "gateway-supervisor");
    thread.setDaemon(true);
    thread.start();
  }

  /**
   * The gateway's threads inherit it, so an uncaught exception fails the gateway, not the relay.
   */
  private final class GatewayThreadGroup extends ThreadGroup {
    GatewayThreadGroup() {
      super("gateway");
    }

    @Override
    public void uncaughtException(Thread thread, Throwable cause) {
      if (cause instanceof OutOfMemoryError) {
        super.uncaughtException(thread, cause);
        return;
      }
      log.debug("a gateway's thread failed", cause);
      GatewayHandle handle = latest;
      if (handle != null) {
        handle.failed("its thread " + thread.getName() + " failed: " + GatewayErrors.reason(cause));
      }
    }
  }

  /** Null turns it off. */
  void setDesired(@Nullable DesiredState next) {
    if (!Objects.equals(desired, next)) {
      desired = next;
      sleeper.wake();
    }
  }

  CompletableFuture<Void> end() {
    ending = true;
    desired = null;
    sleeper.wake();
    return ended;
  }

  private void supervise() {
    while (!ending) {
      DesiredState now = desired;
      if (now == null || now.standby()) {
        sleeper.sleep(Duration.ofDays(1));
        continue;
      }
      run(now);
      Deadline again = Deadline.in(backoff.next());
      while (now.equals(desired) && !again.passed()) {
        sleeper.sleep(Duration.ofMillis(again.millisLeft()));
      }
    }
    ended.complete(null);
  }

  private void run(DesiredState now) {
    EventExchange on = now.exchange();
    var thread = new SerialExecutor("gateway-" + gateway.name());
    var context =
        new GatewayContext(
            gateway.name(), on.relay(), on.broker(), on.name(), thread, counters, limiters);
    try (GatewayHandle handle = new GatewayHandle(context, on, keys)) {
      latest = handle;
      Running running =
          PluginTimeouts.call(
              "starting",
              () ->
                  requireNonNull(
                      gateway.start(now.options().deepCopy(), handle), "start returned null"),
              this::close);
      handle.deliverTo(running);
      started = handle;
      failure.clear();
      log.info("gateway {} started", gateway.name());
      watch(now, handle);
      started = null;
      handle.endDeliveries();
      close(running);
    } catch (PluginTimeouts.CallFailed e) {
      failure.report(GatewayErrors.reason(e));
      log.debug("a gateway did not start", e);
    }
  }

  private void watch(DesiredState now, GatewayHandle handle) {
    Deadline stable = Deadline.in(STABLE_AFTER);
    while (now.equals(desired)) {
      String cause = handle.failure();
      if (cause != null) {
        failure.report(cause);
        return;
      }
      if (stable.passed()) {
        backoff.reset();
      }
      sleeper.sleep(CHECK_INTERVAL);
    }
    backoff.reset();
  }

  private void close(Running running) {
    try {
      PluginTimeouts.call(
          "closing",
          () -> {
            running.close();
            return running;
          },
          late -> {});
      log.info("gateway {} stopped", gateway.name());
    } catch (PluginTimeouts.CallFailed e) {
      log.warn("gateway {} did not stop cleanly: {}", gateway.name(), e.getMessage());
    }
  }

  /** Empty once it is off. */
  Optional<ObjectNode> status() {
    DesiredState now = desired;
    GatewayHandle handle = started;
    if (handle != null) {
      String cause = handle.waitingReason();
      ObjectNode json = status(cause == null ? "running" : "waiting", handle.clients(), cause);
      String address = handle.reportedAddress();
      return Optional.of(address == null ? json : json.put("address", address));
    } else if (now == null) {
      return Optional.empty();
    } else if (now.standby()) {
      return Optional.of(status("standby", 0, null));
    }
    String cause = failure.cause();
    return Optional.of(status(cause == null ? "starting" : "failed", 0, cause));
  }

  private ObjectNode status(String state, int clients, @Nullable String error) {
    ObjectNode json = status(gateway.name(), state, clients, counters.all(), error);
    DesiredState now = desired;
    if (now != null) {
      now.exchange().registry().addStatus(gateway.name(), json);
    }
    return json;
  }

  static ObjectNode status(
      String name, String state, int clients, Map<String, Long> counters, @Nullable String error) {
    ObjectNode json = Json.object().put("name", name).put("state", state).put("clients", clients);
    counters.forEach(json.putObject("counts")::put);
    return json.put("error", error);
  }
}
