package io.amqprelay.message.failure;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** NServiceBus's, on a message in its error queue. */
final class NServiceBusHeaders implements FailureHeaders {
  private static final String EXCEPTION = "NServiceBus.ExceptionInfo.";

  /** With its counts of retries left on, a copy would get none. */
  private static final Set<String> NAMES =
      Set.of(
          "NServiceBus.FailedQ",
          "NServiceBus.TimeOfFailure",
          "NServiceBus.Retries",
          "NServiceBus.Retries.Timestamp",
          "NServiceBus.FLRetries",
          "NServiceBus.ProcessingMachine",
          "NServiceBus.ProcessingEndpoint");

  @Override
  public @Nullable Failure read(JsonNode headers, String queue) {
    return !headers.has("NServiceBus.FailedQ")
        ? null
        : Failure.of(
            Origin.ofQueue(headers.path("NServiceBus.FailedQ").asText(""), null),
            headers.path(EXCEPTION + "ExceptionType").asText(""),
            headers.path(EXCEPTION + "Message").asText(""),
            headers.path(EXCEPTION + "StackTrace").asText(""));
  }

  @Override
  public boolean adds(String header) {
    return header.startsWith(EXCEPTION) || NAMES.contains(header);
  }
}
