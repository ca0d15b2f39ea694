package io.amqprelay.commands.cli;

import io.amqprelay.client.connect.ServerException;
import io.amqprelay.commands.log.LogLine;
import io.amqprelay.relay.rejected.RetryOutcome;
import io.amqprelay.relay.rejected.RetryOutcome.Kind;
import java.util.EnumMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Prints the outcome of each retry as it comes, so that none is held, and then their sums. */
final class RetryReport {
  private static final String JSON_START = "{\"results\":[";

  private final boolean json;
  private final Map<Kind, Long> counts = new EnumMap<>(Kind.class);
  private @Nullable String lastRefusal;

  RetryReport(boolean json) {
    this.json = json;
  }

  void add(RetryOutcome outcome) {
    if (json) {
      System.out.print((counts.isEmpty() ? JSON_START : ",") + outcome.toJson());
    } else {
      String reason = outcome.reason() == null ? "" : ": " + outcome.reason();
      System.out.println(LogLine.plain(outcome.id() + "  " + outcome.kind().word() + reason));
    }
    counts.merge(outcome.kind(), 1L, Long::sum);
    if (outcome.kind() == Kind.REJECTED) {
      lastRefusal = outcome.reason();
    }
  }

  void end() {
    long stored = counts.getOrDefault(Kind.STORED, 0L);
    long filtered = counts.getOrDefault(Kind.FILTERED, 0L);
    long rejected = counts.getOrDefault(Kind.REJECTED, 0L);
    if (json) {
      System.out.printf(
          "%s],\"stored\":%s,\"filtered\":%s,\"rejected\":%s}%n",
          counts.isEmpty() ? JSON_START : "", stored, filtered, rejected);
    } else {
      System.out.printf(
          "%s stored, %s still rejected%s%n",
          stored, rejected, filtered == 0 ? "" : ", " + filtered + " dropped by the filter");
    }
  }

  void failIfRefused() {
    if (lastRefusal != null) {
      throw new ServerException("refused again (" + lastRefusal + "); fix that first");
    }
  }
}
