package io.amqprelay.relay.configdb;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.util.List;
import java.util.stream.Stream;

/**
 * The document that says which broker a config database belongs to; see {@link BrokerClaim}. Each
 * change gives a copy.
 *
 * @param json empty while the database belongs to no broker
 */
record BrokerRecord(ObjectNode json) {
  static final String ID = "broker";

  private static final String MARKER = "marker";
  private static final String EARLIER = "earlier-markers";
  private static final String VIRTUAL_HOST = "virtual-host";
  private static final String ADDRESSES = "addresses";
  private static final String CONFIGURED = "configured-address";
  private static final String ASKED = "asked";
  private static final String SHARED = "address-is-shared";
  private static final int MOST_LISTED = 20;

  boolean exists() {
    return json.has(MARKER);
  }

  String marker() {
    return json.path(MARKER).asText();
  }

  /** The markers of brokers that were taken for wiped. */
  List<String> earlierMarkers() {
    return texts(EARLIER);
  }

  /** Whether a relay without the marker waits to hear from one that has it. */
  boolean isAsked() {
    return json.path(ASKED).asBoolean();
  }

  BrokerLocation location() {
    return new BrokerLocation(json.path(VIRTUAL_HOST).asText(), texts(ADDRESSES), false);
  }

  boolean hasVirtualHostOf(BrokerLocation here) {
    return location().virtualHost().equals(here.virtualHost());
  }

  /** Whether the broker was reached at this address, and no second broker is known to have it. */
  boolean hasAddressOf(BrokerLocation here) {
    return !json.path(SHARED).asBoolean()
        && texts(ADDRESSES).stream().anyMatch(here.addresses()::contains);
  }

  /** Whether relays took the broker's address from the config document, which has a new one now. */
  boolean wasRedirectedTo(BrokerLocation here) {
    return here.configured()
        && json.has(CONFIGURED)
        && !here.addresses().contains(json.path(CONFIGURED).asText());
  }

  BrokerRecord asked() {
    return new BrokerRecord(json.deepCopy().put(ASKED, true));
  }

  /** After the marker was found from here. If a relay has asked, its broker is a second one. */
  BrokerRecord confirmedFrom(BrokerLocation here) {
    ObjectNode next = json.deepCopy();
    if (next.remove(ASKED) != null) {
      next.put(SHARED, true);
    }
    append(next, ADDRESSES, here.addresses());
    if (here.configured()) {
      next.put(CONFIGURED, here.addresses().get(0));
    }
    return new BrokerRecord(next);
  }

  /** For a broker that was taken for wiped, and has shown its marker again. */
  BrokerRecord returnedTo(String earlierMarker) {
    ObjectNode next = json.deepCopy().put(MARKER, earlierMarker).put(SHARED, true);
    return new BrokerRecord(next.without(List.of(EARLIER, ASKED)));
  }

  /** For a broker that has lost its marker. */
  BrokerRecord markedAgain(String marker) {
    ObjectNode next = json.deepCopy().put(MARKER, marker).without(ASKED);
    append(next, EARLIER, List.of(marker()));
    return new BrokerRecord(next);
  }

  /** Forgets all about the broker before. */
  BrokerRecord movedTo(BrokerLocation here, String marker) {
    ObjectNode next = json.deepCopy().retain("_rev").put("_id", ID);
    return new BrokerRecord(next.put(MARKER, marker).put(VIRTUAL_HOST, here.virtualHost()))
        .confirmedFrom(here);
  }

  private List<String> texts(String key) {
    return json.path(key).valueStream().map(JsonNode::asText).toList();
  }

  private void append(ObjectNode next, String key, List<String> more) {
    List<String> all = Stream.concat(texts(key).stream(), more.stream()).distinct().toList();
    ArrayNode list = next.putArray(key);
    all.stream().skip(Math.max(0, all.size() - MOST_LISTED)).forEach(list::add);
  }
}
