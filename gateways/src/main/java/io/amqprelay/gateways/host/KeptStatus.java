package io.amqprelay.gateways.host;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.amqprelay.config.Json;
import io.amqprelay.gateways.plugin.Subscription.Failure;
import java.util.Comparator;
import java.util.List;

/** What a gateway's status says of its kept subscriptions. It does not grow with their number. */
final class KeptStatus {
  private static final int FAILURES = 10;

  private KeptStatus() {}

  static ObjectNode of(List<Subscriber> subscribers) {
    ObjectNode json = Json.object().put("subscriptions", subscribers.size());
    ArrayNode failures = json.putArray("failures");
    subscribers.stream()
        .filter(subscriber -> subscriber.lastFailure().isPresent())
        .sorted(Comparator.comparing((Subscriber each) -> failure(each).at()).reversed())
        .limit(FAILURES)
        .forEach(
            subscriber ->
                failures
                    .addObject()
                    .put("topic", subscriber.topic())
                    .put("subscriber", subscriber.id())
                    .put("at", failure(subscriber).at().toString())
                    .put("reason", failure(subscriber).reason()));
    return json;
  }

  private static Failure failure(Subscriber subscriber) {
    return subscriber.lastFailure().orElseThrow();
  }
}
