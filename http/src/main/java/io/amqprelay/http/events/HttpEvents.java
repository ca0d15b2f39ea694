package io.amqprelay.http.events;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.SECONDS;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.amqprelay.config.Config;
import io.amqprelay.gateways.plugin.Delivery;
import io.amqprelay.gateways.plugin.Gateway;
import io.amqprelay.gateways.plugin.Handle;
import io.amqprelay.gateways.plugin.Outcome;
import io.amqprelay.gateways.plugin.Running;
import io.amqprelay.gateways.webhook.WebhookSender;
import io.amqprelay.http.server.HttpError;
import io.amqprelay.http.server.ResponseLimiter;
import io.amqprelay.http.server.Route;
import io.amqprelay.message.json.Fields;
import io.amqprelay.message.json.Json;
import io.amqprelay.relay.Relay;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeoutException;
import java.util.function.Supplier;
import java.util.stream.Stream;

/** The gateway {@code http}. Its routes stay when it restarts, and use its current handle. */
public final class HttpEvents implements Gateway {
  private static final String NAME = "http";
  private static final Duration TIMEOUT = Duration.ofSeconds(10);

  private final Relay relay;
  private volatile CompletableFuture<Handle> running = new CompletableFuture<>();

  /** The relay is asked for the config and for stored events, and nothing else. */
  public HttpEvents(Relay relay) {
    this.relay = relay;
  }

  /**
   * The options of each gateway that is on. This one is on with the API, and wherever callbacks are
   * allowed: a relay that serves no HTTP shares the deliveries too.
   */
  public static Map<String, ObjectNode> enabledGateways(Config config, boolean apiIsOn) {
    Map<String, ObjectNode> on = new HashMap<>(config.events().gateways());
    if (apiIsOn || !config.events().callbackHosts().isEmpty()) {
      on.putIfAbsent(NAME, Json.object());
    }
    return on;
  }

  public List<Route> routes(ResponseLimiter limiter) {
    return Stream.of(
            new PublishRoutes(this).routes(),
            new SubscriptionRoutes(this).routes(),
            new ListRoutes(this, limiter).routes(),
            new ReplayRoutes(this, limiter).routes())
        .flatMap(List::stream)
        .toList();
  }

  @Override
  public String name() {
    return NAME;
  }

  @Override
  public Running start(ObjectNode options, Handle handle) {
    new Fields(options, "gateways." + NAME).refuseUnknown();
    WebhookSender caller = new WebhookSender(() -> config().events().callbackHosts());
    running.complete(handle);
    return new Running() {
      @Override
      public CompletionStage<Outcome> deliver(Delivery delivery) {
        return caller.deliver(delivery);
      }

      @Override
      public void close() {
        running = new CompletableFuture<>();
        caller.close();
      }
    };
  }

  Handle handle() throws InterruptedException {
    return await(running.copy(), "the gateway " + NAME + " is not running");
  }

  Config config() {
    return HttpError.requireConfig(relay.config());
  }

  StoredEvents storedEvents() {
    return StoredEvents.of(relay.installation().messages(config()), config());
  }

  static <T> T await(CompletableFuture<T> answer) throws InterruptedException {
    return await(answer, "no server confirmed it within " + TIMEOUT.toSeconds() + " s");
  }

  /** On a timeout the operation is cancelled, unless it has begun. */
  private static <T> T await(CompletableFuture<T> answer, String late) throws InterruptedException {
    try {
      return answer.get(TIMEOUT.toSeconds(), SECONDS);
    } catch (ExecutionException e) {
      throw new HttpError(503, String.valueOf(requireNonNull(e.getCause()).getMessage()));
    } catch (TimeoutException e) {
      throw new HttpError(503, late + "; see status, and try again");
    } finally {
      answer.cancel(false);
    }
  }

  /** Turns the plugin interface's complaint about a value into a 400. */
  static <T> T checked(Supplier<T> value) {
    try {
      return value.get();
    } catch (IllegalArgumentException e) {
      throw new HttpError(400, String.valueOf(e.getMessage()));
    }
  }
}
