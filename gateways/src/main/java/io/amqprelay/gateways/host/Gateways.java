package io.amqprelay.gateways.host;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.amqprelay.config.Config;
import io.amqprelay.config.ConfigException;
import io.amqprelay.config.Json;
import io.amqprelay.gateways.auth.ApiKeys;
import io.amqprelay.gateways.plugin.Gateway;
import io.amqprelay.gateways.plugin.Handle;
import io.amqprelay.gateways.plugin.Running;
import io.amqprelay.relay.Relay;
import io.amqprelay.relay.amqp.Broker;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Makes the gateways that run match the config document. Thread-safe. */
public final class Gateways implements AutoCloseable {
  /** Within the 10 seconds that a stop may take. */
  private static final Duration STOP = Duration.ofSeconds(5);

  private final Relay relay;
  private final Plugins plugins;
  private final ApiKeys keys;
  private final Function<Config, Map<String, ObjectNode>> wanted;
  private final Map<String, Slot> slots = new TreeMap<>();
  private @Nullable Bus bus;
  private boolean closed;

  /** {@code wanted} gives the options of each gateway that is on, by its name. */
  public Gateways(
      Relay relay,
      Plugins plugins,
      ApiKeys keys,
      Function<Config, Map<String, ObjectNode>> wanted) {
    this.relay = relay;
    this.plugins = plugins;
    this.keys = keys;
    this.wanted = wanted;
  }

  /** Follows the relay's config and lead. It does not block. */
  public synchronized void update() {
    Config config = relay.config();
    Broker broker = relay.broker();
    if (closed || config == null || broker == null) {
      return;
    }
    Map<String, ObjectNode> on = wanted.apply(config);
    String exchange = config.events().exchange();
    if (bus != null && (on.isEmpty() || !bus.isOn(broker, exchange))) {
      bus.close();
      bus = null;
    }
    slots.forEach(
        (name, slot) -> {
          if (!on.containsKey(name)) {
            slot.want(null);
          }
        });
    for (Map.Entry<String, ObjectNode> gateway : on.entrySet()) {
      if (bus == null) {
        bus = new Bus(relay, broker, exchange);
      }
      slots
          .computeIfAbsent(gateway.getKey(), name -> new Slot(gateway(name), keys))
          .want(
              new Slot.Wanted(
                  gateway.getValue(),
                  bus,
                  gateway(gateway.getKey()).leadOnly() && !relay.isLeader()));
    }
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
    slots.values().forEach(slot -> slot.status().ifPresent(status::add));
    plugins
        .broken()
        .forEach((name, cause) -> status.add(Slot.status(name, "failed", 0, Map.of(), cause)));
    return status;
  }

  @Override
  public void close() {
    List<Slot> stopping;
    Bus last;
    synchronized (this) {
      closed = true;
      stopping = List.copyOf(slots.values());
      last = bus;
    }
    CompletableFuture.allOf(stopping.stream().map(Slot::end).toArray(CompletableFuture[]::new))
        .completeOnTimeout(null, STOP.toMillis(), MILLISECONDS)
        .join();
    if (last != null) {
      last.close();
    }
  }
}
