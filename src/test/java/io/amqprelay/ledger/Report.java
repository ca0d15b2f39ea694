package io.amqprelay.ledger;

import io.amqprelay.harness.Table;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.ToIntFunction;
import java.util.stream.Stream;

/**
 * What a run, or a phase of it, found.
 *
 * @param troubles what kept the run from going as planned; each is a breach
 */
record Report(List<Account> accounts, List<Strike> strikes, List<String> troubles) {
  /** How soon after a fault is mended the relay promises to store again. */
  static final Duration RECOVERY_LIMIT = Duration.ofSeconds(15);

  /** One queue in one phase. */
  record Account(int relays, QueueType type, boolean ordered, Tally tally) {}

  private record Count(String title, ToIntFunction<Tally> of, boolean aboutOrder) {}

  private static final List<Count> COUNTS =
      List.of(
          new Count("confirmed", Tally::confirmed, false),
          new Count("sent twice", Tally::copies, false),
          new Count("redelivered", Tally::redelivered, false),
          new Count("repeated, allowed", Tally::repeated, false),
          new Count("moved, allowed", Tally::moved, true),
          new Count("LOST", Tally::lost, false),
          new Count("UNEXPECTED", Tally::unexpected, false),
          new Count("REPEATED, id or stream", Tally::repeatedWithId, false),
          new Count("REPEATED, no cause", Tally::repeatedWithoutCause, false),
          new Count("OUT OF ORDER", Tally::outOfOrder, true));

  Report and(Report other) {
    return new Report(
        both(accounts, other.accounts),
        both(strikes, other.strikes),
        both(troubles, other.troubles));
  }

  int total(ToIntFunction<Tally> count) {
    return accounts.stream().map(Account::tally).mapToInt(count).sum();
  }

  /** Empty if every promise held. */
  List<String> breaches() {
    List<String> breaches = new ArrayList<>(troubles);
    accounts.stream()
        .filter(account -> account.tally.breaches() > 0)
        .forEach(a -> breaches.add("%s: %,d messages".formatted(title(a), a.tally.breaches())));
    strikes.stream()
        .filter(strike -> strike.recovery().compareTo(RECOVERY_LIMIT) > 0)
        .forEach(strike -> breaches.add("slow recovery: " + strike));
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

  private Table faultTable() {
    Table table =
        new Table("fault", "hits", "misses", "fewest in flight", "most", "longest recovery");
    for (FaultType type : FaultType.values()) {
      addFaults(table, type.toString(), strikes.stream().filter(s -> s.type() == type).toList());
    }
    addFaults(table, "all", strikes);
    return table;
  }

  private static void addFaults(Table table, String name, List<Strike> strikes) {
    var hits = strikes.stream().mapToInt(Strike::inFlight).filter(n -> n > 0).summaryStatistics();
    long longest = strikes.stream().mapToLong(s -> s.recovery().toMillis()).max().orElse(0);
    if (hits.getCount() > 0) {
      table.add(
          name,
          number(hits.getCount()),
          number(strikes.size() - hits.getCount()),
          number(hits.getMin()),
          number(hits.getMax()),
          "%.1f s".formatted(longest / 1e3));
    }
  }

  private Table messageTable() {
    List<String> titles = new ArrayList<>(List.of("messages"));
    accounts.forEach(account -> titles.add(title(account)));
    titles.add("all");
    Table table = new Table(titles.toArray(String[]::new));
    for (Count count : COUNTS) {
      List<String> row = new ArrayList<>(List.of(count.title));
      for (Account account : accounts) {
        boolean promised = account.ordered || !count.aboutOrder;
        row.add(promised ? number(count.of.applyAsInt(account.tally)) : "-");
      }
      row.add(number(total(count.of)));
      table.add(row.toArray(String[]::new));
    }
    return table;
  }

  private static String title(Account account) {
    return account.type + ", " + account.relays + (account.relays == 1 ? " relay" : " relays");
  }

  private static String number(long n) {
    return "%,d".formatted(n);
  }

  private static <T> List<T> both(List<T> first, List<T> second) {
    return Stream.concat(first.stream(), second.stream()).toList();
  }
}
