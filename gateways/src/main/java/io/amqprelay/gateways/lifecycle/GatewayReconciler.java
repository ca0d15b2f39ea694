package io.amqprelay.gateways.lifecycle;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.amqprelay.client.concurrent.MemoryBudget;
import io.amqprelay.client.concurrent.MemoryLimiter;
import io.amqprelay.config.Config;
import io.amqprelay.gateways.auth.ApiKeys;
import io.amqprelay.gateways.lifecycle.GatewaySupervisor.DesiredState;
import io.amqprelay.gateways.plugin.Gateway;
import io.amqprelay.gateways.plugin.Handle;
import io.amqprelay.gateways.plugin.Running;
import io.amqprelay.message.json.ConfigException;
import io.amqprelay.message.json.Json;
import io.amqprelay.relay.Relay;
import io.amqprelay.relay.amqp.Broker;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Makes the gateways that run match the config document. Thread-safe. */
public final class GatewayReconciler implements AutoCloseable {
  /** Within the 10 seconds that a stop may take. */
  private static final Duration STOP = Duration.ofSeconds(5);

  private final Relay relay;
  private final Plugins plugins;
  private final ApiKeys keys;
  private final Function<Config, Map<String, ObjectNode>> enabled;
  private final Map<String, GatewaySupervisor> supervisors = new TreeMap<>();
  private final Map<MemoryBudget, MemoryLimiter> limiters = new ConcurrentHashMap<>();
  private @Nullable EventExchange exchange;
  private boolean closed;

  /** {@code enabled} gives the options of each gateway that is on, by its name. */
  public GatewayReconciler(
      Relay relay,
      Plugins plugins,
      ApiKeys keys,
      Function<Config, Map<String, ObjectNode>> enabled) {
    this.relay = relay;
    this.plugins = plugins;
    this.keys = keys;
    this.enabled = enabled;
  }

  /** Follows the relay's config and leadership. It does not block. */
  public synchronized void update() {
    Config config = relay.config();
    Broker broker = relay.broker();
    if (closed || config == null || broker == null) {
      return;
    }
    Map<String, ObjectNode> on = enabled.apply(config);
    String exchangeName = config.events().exchange();
    if (exchange != null
        && (on.isEmpty()
            || !exchange.broker().equals(broker)
            || !exchange.name().equals(exchangeName))) {
      exchange.close();
      exchange = null;
    }
    if (exchange == null && !on.isEmpty()) {
      exchange = EventExchange.open(relay, broker, exchangeName);
    }
    for (String name : on.keySet()) {
      supervisors.computeIfAbsent(
          name, key -> new GatewaySupervisor(gateway(key), keys, this::limiter));
    }
    supervisors.forEach((name, supervisor) -> supervisor.setDesired(desired(name, on.get(name))));
  }

  private @Nullable DesiredState desired(String name, @Nullable ObjectNode options) {
    boolean standby = gateway(name).leadOnly() && !relay.isLeader();
    return options == null || exchange == null
        ? null
        : new DesiredState(options, exchange, standby);
  }

  private MemoryLimiter limiter(MemoryBudget budget) {
    return limiters.computeIfAbsent(budget, MemoryLimiter::new);
  }

  private Gateway gateway(String name) {
    return plugins.gateways().getOrDefault(name, new Unknown(name, plugins.gateways().keySet()));
  }

  private record Unknown(String name, Set<String> known) implements Gateway {
    @Override
    public Running start(ObjectNode options, Handle relay) {
      throw new ConfigException(
          "there is no such gateway; use one of %s, or give its jar's folder to run --plugins"
              .formatted(String.join(", ", known)));
    }
  }

  /** Each gateway that is on, and each plugin that could not be loaded. */
  public synchronized ArrayNode status() {
    ArrayNode status = Json.array();
    supervisors.values().forEach(supervisor -> supervisor.status().ifPresent(status::add));
    plugins
        .broken()
        .forEach(
            (name, cause) ->
                status.add(GatewaySupervisor.status(name, "failed", 0, Map.of(), cause)));
    return status;
  }

  @Override
  public void close() {
    List<GatewaySupervisor> stopping;
    EventExchange last;
    synchronized (this) {
      closed = true;
      stopping = List.copyOf(supervisors.values());
      last = exchange;
    }
    CompletableFuture.allOf(
            stopping.stream().map(GatewaySupervisor::end).toArray(CompletableFuture[]::new))
        .completeOnTimeout(null, STOP.toMillis(), MILLISECONDS)
        .join();
    if (last != null) {
      last.close();
    }
  }
}
