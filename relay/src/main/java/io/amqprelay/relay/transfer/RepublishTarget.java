package io.amqprelay.relay.transfer;

import com.fasterxml.jackson.databind.JsonNode;
import io.amqprelay.message.json.Json;

/** Says where each stored message is sent. */
public interface RepublishTarget {
  /** One queue and no other, or an exchange. */
  record Place(boolean isQueue, String name) {
    @Override
    public String toString() {
      return isQueue
          ? "the queue " + name
          : name.isEmpty() ? "the default exchange" : "the exchange " + name;
    }
  }

  /** Where one message goes, and under which key. */
  record Routing(Place place, String routingKey) {}

  Routing routing(JsonNode message);

  /** Whether all messages go to the same place, so that none can be sent if that is missing. */
  default boolean isOnePlace() {
    return true;
  }

  static RepublishTarget queue(String name) {
    return message -> new Routing(new Place(true, name), message.path("routing_key").asText());
  }

  static RepublishTarget exchange(String name) {
    return message -> new Routing(new Place(false, name), message.path("routing_key").asText());
  }

  /**
   * The exchange that the message came through. For a dead letter it is the queue that it last died
   * in, under the key that it had there: a queue may give its dead letters another.
   */
  static RepublishTarget origin() {
    return new RepublishTarget() {
      @Override
      public Routing routing(JsonNode message) {
        String key = message.path("routing_key").asText();
        JsonNode death = Json.tree(message.path("properties")).at("/headers/x-death/0");
        return death.path("queue").isTextual()
            ? new Routing(
                new Place(true, death.path("queue").textValue()),
                death.at("/routing-keys/0").asText(key))
            : new Routing(new Place(false, message.path("exchange").asText()), key);
      }

      @Override
      public boolean isOnePlace() {
        return false;
      }
    };
  }
}
