package io.amqprelay.bench;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import io.amqprelay.harness.PlainCouchClient;
import java.time.Duration;
import java.util.List;

/** A database that a measurement writes to. Closing empties it, which also ends its indexing. */
record BenchDatabase(PlainCouchClient couch, String name, List<JsonNode> designs)
    implements AutoCloseable {
  static final String FIRST_QUERY = "first query";

  private static final Duration TIMEOUT = Duration.ofMinutes(1);

  /** Makes it anew, with the relay's design documents. The relay may race to do the same. */
  BenchDatabase emptied() {
    // CouchDB now and then loses a database that is made right after its deletion.
    await(name + " to hold just the design documents")
        .pollInSameThread()
        .pollDelay(Duration.ZERO)
        .atMost(TIMEOUT)
        .ignoreExceptions()
        .until(
            () -> {
              couch.send("DELETE", name, new byte[0]);
              couch.send("DELETE", name + "-index", new byte[0]);
              couch.send("PUT", name, new byte[0]);
              designs.forEach(it -> couch.send("POST", name, it.toString().getBytes(UTF_8)));
              return size() == 0;
            });
    return this;
  }

  /** How many documents it holds, design documents aside. */
  long size() {
    return couch.get(name).get("doc_count").asLong() - designs.size();
  }

  /**
   * Waits until it holds this many documents. Asking takes time from what is measured, so it asks
   * seldom at first, and more often as the end comes near.
   */
  void awaitSize(long wanted) throws InterruptedException {
    Stopwatch waiting = Stopwatch.start();
    Stopwatch unchanged = Stopwatch.start();
    long first = size();
    for (long size = first; size < wanted; ) {
      double secondsLeft = waiting.seconds() * (wanted - size) / Math.max(1, size - first);
      double pause = Math.min(secondsLeft / 4, waiting.seconds() / 2);
      Thread.sleep((long) Math.max(25, Math.min(1_000, pause * 1_000)));
      long before = size;
      size = size();
      if (size > before) {
        unchanged = Stopwatch.start();
      } else if (unchanged.seconds() > TIMEOUT.toSeconds()) {
        throw new IllegalStateException("stuck at %d of %d documents".formatted(size, wanted));
      }
    }
  }

  /** Reads a feed's last ten messages, which waits for the index. Returns the seconds it took. */
  double queryFeed() {
    Stopwatch query = Stopwatch.start();
    // CouchDB may give a query up after a minute, and goes on indexing.
    await("a feed in " + name)
        .pollInSameThread()
        .pollDelay(Duration.ZERO)
        .atMost(Duration.ofMinutes(20))
        .ignoreExceptionsMatching(e -> String.valueOf(e.getMessage()).contains("\"timeout\""))
        .until(() -> !couch.feed(name, Workload.FIRST_FEED, 10).isEmpty());
    return query.seconds();
  }

  @Override
  public void close() {
    emptied();
  }
}
