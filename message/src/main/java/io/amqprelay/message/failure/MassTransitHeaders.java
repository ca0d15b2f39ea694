package io.amqprelay.message.failure;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import java.net.URLDecoder;
import org.jspecify.annotations.Nullable;

/** MassTransit's, on a message in a queue {@code <queue>_error} or {@code <queue>_skipped}. */
final class MassTransitHeaders implements FailureHeaders {
  @Override
  public @Nullable Failure read(JsonNode headers, String queue) {
    if (!headers.has("MT-Reason") && !headers.has("MT-Fault-Message")) {
      return null;
    }
    String named =
        headers
            .path("MT-Fault-InputAddress")
            .asText("")
            .replaceFirst("\\?.*", "")
            .replaceFirst(".*/|^queue:", "");
    String origin =
        !named.isEmpty()
            ? decode(named)
            : queue.matches(".+_(error|skipped)") ? queue.substring(0, queue.lastIndexOf('_')) : "";
    return Failure.of(
        Origin.ofQueue(origin, null),
        headers.path("MT-Fault-ExceptionType").asText(""),
        headers.path("MT-Fault-Message").asText(headers.path("MT-Reason").asText("")),
        headers.path("MT-Fault-StackTrace").asText(""));
  }

  private static String decode(String segment) {
    return URLDecoder.decode(
        segment.replace("+", "%2B").replaceAll("%(?!\\p{XDigit}{2})", "%25"), UTF_8);
  }

  @Override
  public boolean adds(String header) {
    return header.startsWith("MT-Fault-")
        || header.startsWith("MT-Host-")
        || header.equals("MT-Reason")
        || header.equals("MT-Redelivery-Count");
  }
}
