package io.amqprelay.commands.daemon;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.amqprelay.config.Config;
import io.amqprelay.gateways.auth.ApiKeys;
import io.amqprelay.gateways.lifecycle.GatewayReconciler;
import io.amqprelay.gateways.lifecycle.Plugins;
import io.amqprelay.gateways.webhook.CallbackUrls;
import io.amqprelay.http.events.HttpEvents;
import io.amqprelay.relay.Installation;
import io.amqprelay.relay.Relay;
import io.amqprelay.relay.write.RelayObserver;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** A relay with its gateways, and the listener that stores their events while any is on. */
public record RelayProcess(Relay relay, GatewayReconciler gateways, HttpEvents events) {
  public static RelayProcess of(
      Installation installation, RelayObserver observer, @Nullable Path plugins, boolean apiIsOn) {
    CallbackUrls.allowHostHeader();
    Function<Config, Map<String, ObjectNode>> on =
        config -> HttpEvents.enabledGateways(config, apiIsOn);
    Relay relay =
        new Relay(
            installation,
            config -> on.apply(config).isEmpty() ? List.of() : List.of(config.events().listener()),
            observer);
    HttpEvents events = new HttpEvents(relay);
    // On another installation's broker, a gateway would deliver to this one's subscribers.
    Function<Config, Map<String, ObjectNode>> allowed =
        config -> relay.isOnOwnBroker() ? on.apply(config) : Map.of();
    GatewayReconciler gateways =
        new GatewayReconciler(
            relay, Plugins.load(plugins, events), ApiKeys.fromEnvironment(), allowed);
    relay.onChange(gateways::update);
    return new RelayProcess(relay, gateways, events);
  }

  public JsonNode status() {
    return relay
        .status()
        .toJson()
        .put("version", RelayVersion.NUMBER)
        .set("gateways", gateways.status());
  }

  /** In parallel, since the relay alone may need most of the time allowed for a stop. */
  public void close() {
    CompletableFuture<Void> closing = CompletableFuture.runAsync(gateways::close);
    relay.close();
    closing.join();
  }
}
