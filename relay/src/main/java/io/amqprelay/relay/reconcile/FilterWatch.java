package io.amqprelay.relay.reconcile;

import io.amqprelay.message.command.ListenCommand;
import io.amqprelay.relay.consume.OutcomeCounts;
import io.amqprelay.relay.write.DeliveryOutcome;
import java.util.List;

/**
 * Notices a listener that has filtered every message since its command last changed. Thread-safe.
 */
final class FilterWatch {
  private final OutcomeCounts counts;
  private ListenCommand command = ListenCommand.NONE;
  private long filteredBefore;
  private long keptBefore;

  FilterWatch(OutcomeCounts counts) {
    this.counts = counts;
  }

  synchronized void commandIs(ListenCommand now) {
    if (!now.equals(command)) {
      filteredBefore = counts.of(DeliveryOutcome.FILTERED);
      keptBefore = kept();
    }
    command = now;
  }

  synchronized List<String> warnings() {
    long filtered = counts.of(DeliveryOutcome.FILTERED) - filteredBefore;
    return filtered > 0 && kept() == keptBefore
        ? List.of(
            "it has filtered out every message that it got (%d); try one with add --dry-run --sample"
                .formatted(filtered))
        : List.of();
  }

  /** A rejected message was not judged, and so says nothing for the filter. */
  private long kept() {
    return counts.of(DeliveryOutcome.STORED) + counts.of(DeliveryOutcome.REPEATED);
  }
}
