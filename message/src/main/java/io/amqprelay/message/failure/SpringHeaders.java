package io.amqprelay.message.failure;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.Set;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Spring AMQP's {@code RepublishMessageRecoverer}. It names the exchange and the key, and no queue.
 */
final class SpringHeaders implements FailureHeaders {
  private static final Set<String> NAMES =
      Set.of(
          "x-original-exchange",
          "x-original-routingKey",
          "x-exception-message",
          "x-exception-stacktrace");

  /** Spring wraps the listener's exception, and gives the text of the one inside. */
  private static final Pattern CAUSE = Pattern.compile("(?m)^Caused by: ([\\w.$]+)");

  @Override
  public @Nullable Failure read(JsonNode headers, String queue) {
    if (!headers.has("x-original-exchange")) {
      return null;
    }
    String trace = headers.path("x-exception-stacktrace").asText("");
    String type =
        CAUSE
            .matcher(trace)
            .results()
            .map(it -> it.group(1))
            .findFirst()
            .orElse(trace.replaceFirst("(?s)[^\\w.$].*", ""));
    return Failure.of(
        Origin.ofExchange(
            headers.path("x-original-exchange").asText(""),
            headers.path("x-original-routingKey").asText("")),
        type,
        headers.path("x-exception-message").asText(""),
        trace);
  }

  @Override
  public boolean adds(String header) {
    return NAMES.contains(header);
  }
}
