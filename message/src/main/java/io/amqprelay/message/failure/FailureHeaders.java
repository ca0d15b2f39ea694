package io.amqprelay.message.failure;

import com.fasterxml.jackson.databind.JsonNode;
import org.jspecify.annotations.Nullable;

/** The headers by which a broker or a framework tells of a failure. */
interface FailureHeaders {
  /**
   * Null if the message lacks them. {@code queue} is the one that it was read from; empty if that
   * is not known.
   */
  @Nullable Failure read(JsonNode headers, String queue);

  /** Whether the broker or the framework adds this header. */
  boolean adds(String header);
}
