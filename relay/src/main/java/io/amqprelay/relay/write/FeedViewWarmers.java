package io.amqprelay.relay.write;

import io.amqprelay.relay.periods.Period;
import io.amqprelay.relay.periods.Periods;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/** A {@link FeedViewWarmer} for a plain database, and one for each of its periods. Thread-safe. */
final class FeedViewWarmers {
  private final FeedViewWarmer plain;
  private final Periods periods;
  private final RelayObserver observer;
  private final Map<Period, FeedViewWarmer> byPeriod = new ConcurrentHashMap<>();

  FeedViewWarmers(FeedViewWarmer plain, Periods periods, RelayObserver observer) {
    this.plain = plain;
    this.periods = periods;
    this.observer = observer;
  }

  FeedViewWarmer of(Period period) {
    return byPeriod.computeIfAbsent(
        period, it -> FeedViewWarmer.ofCopiedView(periods.database(it), observer));
  }

  /** Without those of the periods that have expired. */
  List<FeedViewWarmer> all() {
    List<Period> kept = periods.known().kept(Instant.now());
    byPeriod.keySet().retainAll(Set.copyOf(kept));
    List<FeedViewWarmer> all = new ArrayList<>(List.of(plain));
    kept.forEach(period -> all.add(of(period)));
    return all;
  }
}
