package io.amqprelay.message.document;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;

/**
 * How the copy of a message that may be written differs from the message as it arrived.
 *
 * @param redacted it went through a {@code drop}
 * @param unpacked its body is unpacked, though its properties still declare the packing
 * @param bodyLeftOut its body is empty, because the bytes must not be written
 * @param matched the whole message met its listener's conditions, which the copy may not
 * @param bodyInBroker its body could not be redacted, and waits in the broker
 */
public record Alterations(
    boolean redacted,
    boolean unpacked,
    boolean bodyLeftOut,
    boolean matched,
    boolean bodyInBroker) {
  public static final Alterations NONE = new Alterations(false, false, false, false, false);

  public static Alterations read(JsonNode rejected) {
    return new Alterations(
        rejected.path("redacted").asBoolean(),
        rejected.path("unpacked").asBoolean(),
        rejected.path("format").asText().equals("none"),
        rejected.path("matched").asBoolean(),
        rejected.path("body_in_broker").asBoolean());
  }

  /** Adds the fields of a rejected document that {@link #read} reads; none for a whole message. */
  public void write(ObjectNode rejected) {
    if (redacted) {
      rejected.put("redacted", true);
    }
    if (unpacked) {
      rejected.put("unpacked", true);
    }
    if (bodyLeftOut) {
      rejected.put("format", "none");
    }
    if (matched) {
      rejected.put("matched", true);
    }
    if (bodyInBroker) {
      rejected.put("body_in_broker", true);
    }
  }
}
