package io.amqprelay.ledger;

import static java.util.Comparator.comparingInt;

import io.amqprelay.harness.MarkdownTable;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.ToIntFunction;
import java.util.stream.Stream;

/**
 * What a run, or a phase of it, found.
 *
 * @param problems what kept the run from going as planned; each is a breach
 */
record LedgerReport(List<QueueResult> results, List<InjectedFault> faults, List<String> problems) {
  /** How soon after a fault ends the relay promises to store again. */
  static final Duration RECOVERY_LIMIT = Duration.ofSeconds(15);

  /** One queue in one phase. */
  record QueueResult(String title, boolean ordered, MessageCounts counts) {
    QueueResult(int relays, QueueType type, boolean ordered, MessageCounts counts) {
      this(type + ", " + relays + (relays == 1 ? " relay" : " relays"), ordered, counts);
    }
  }

  private record Count(String title, ToIntFunction<MessageCounts> of, boolean aboutOrder) {}

  private static final List<Count> COUNTS =
      List.of(
          new Count("confirmed", MessageCounts::confirmed, false),
          new Count("sent twice", MessageCounts::copies, false),
          new Count("redelivered", MessageCounts::redelivered, false),
          new Count("repeated, allowed", MessageCounts::repeated, false),
          new Count("moved, allowed", MessageCounts::moved, true),
          new Count("LOST", MessageCounts::lost, false),
          new Count("UNEXPECTED", MessageCounts::unexpected, false),
          new Count("REPEATED, id or stream", MessageCounts::repeatedWithId, false),
          new Count("REPEATED, no cause", MessageCounts::repeatedWithoutCause, false),
          new Count("OUT OF ORDER", MessageCounts::outOfOrder, true));

  LedgerReport and(LedgerReport other) {
    return new LedgerReport(
        both(results, other.results), both(faults, other.faults), both(problems, other.problems));
  }

  int total(ToIntFunction<MessageCounts> count) {
    return results.stream().map(QueueResult::counts).mapToInt(count).sum();
  }

  /** Empty if every promise held. */
  List<String> breaches() {
    List<String> breaches = new ArrayList<>(problems);
    results.stream()
        .filter(result -> result.counts.breaches() > 0)
        .forEach(a -> breaches.add("%s: %,d messages".formatted(a.title, a.counts.breaches())));
    faults.stream()
        .filter(fault -> fault.recovery().compareTo(fault.type().recoveryLimit()) > 0)
        .forEach(fault -> breaches.add("slow recovery: " + fault));
    return breaches;
  }

  @Override
  public String toString() {
    String verdict =
        breaches().isEmpty()
            ? "Every promise held."
            : "BREACHED:\n  " + String.join("\n  ", breaches());
    return String.join("\n", faultTable().toString(), messageTable().toString(), verdict);
  }

  private MarkdownTable faultTable() {
    MarkdownTable table =
        new MarkdownTable(
            "fault", "hits", "misses", "fewest in flight", "most", "longest recovery");
    var types =
        faults.stream()
            .map(InjectedFault::type)
            .distinct()
            .sorted(comparingInt(LedgerFault::ordinal));
    for (LedgerFault type : types.toList()) {
      addFaults(
          table, type.toString(), faults.stream().filter(s -> s.type().equals(type)).toList());
    }
    addFaults(table, "all", faults);
    return table;
  }

  private static void addFaults(MarkdownTable table, String name, List<InjectedFault> faults) {
    var hits =
        faults.stream().mapToInt(InjectedFault::inFlight).filter(n -> n > 0).summaryStatistics();
    long longest = faults.stream().mapToLong(s -> s.recovery().toMillis()).max().orElse(0);
    if (hits.getCount() > 0) {
      table.add(
          name,
          number(hits.getCount()),
          number(faults.size() - hits.getCount()),
          number(hits.getMin()),
          number(hits.getMax()),
          "%.1f s".formatted(longest / 1e3));
    }
  }

  private MarkdownTable messageTable() {
    List<String> titles = new ArrayList<>(List.of("messages"));
    results.forEach(result -> titles.add(result.title));
    titles.add("all");
    MarkdownTable table = new MarkdownTable(titles.toArray(String[]::new));
    for (Count count : COUNTS) {
      if (count.aboutOrder && results.stream().noneMatch(QueueResult::ordered)) {
        continue;
      }
      List<String> row = new ArrayList<>(List.of(count.title));
      for (QueueResult result : results) {
        boolean promised = result.ordered || !count.aboutOrder;
        row.add(promised ? number(count.of.applyAsInt(result.counts)) : "-");
      }
      row.add(number(total(count.of)));
      table.add(row.toArray(String[]::new));
    }
    return table;
  }

  private static String number(long n) {
    return "%,d".formatted(n);
  }

  private static <T> List<T> both(List<T> first, List<T> second) {
    return Stream.concat(first.stream(), second.stream()).toList();
  }
}
