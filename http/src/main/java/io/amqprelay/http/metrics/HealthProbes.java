package io.amqprelay.http.metrics;

import io.amqprelay.http.server.HttpError;
import io.amqprelay.http.server.Reply;
import io.amqprelay.http.server.Route;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;

/**
 * The probes. They ask no server, so an outage cannot make them slow.
 *
 * @param outages why the relay is not ready; one failed listener or gateway does not count
 */
public record HealthProbes(Supplier<List<String>> outages) {
  public List<Route> routes() {
    return List.of(
        Route.open("/healthz", call -> Reply.json(200, Map.of("status", "alive"))),
        Route.open("/readyz", call -> readiness()));
  }

  private Reply readiness() {
    List<String> causes = outages.get();
    if (!causes.isEmpty()) {
      throw new HttpError(503, String.join("; ", causes));
    }
    return Reply.json(200, Map.of("status", "ready"));
  }

  boolean isReady() {
    return outages.get().isEmpty();
  }
}
