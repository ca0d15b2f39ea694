package io.amqprelay.relay.write;

import io.amqprelay.relay.concurrent.DaemonThreads;
import io.amqprelay.relay.concurrent.Deadline;
import io.amqprelay.relay.couch.CouchClient;
import io.amqprelay.relay.couch.NewDocument;
import io.amqprelay.relay.rejected.Rejection;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A relay's lanes, and what they share. Thread-safe. */
public final class DatabaseWriters {
  private static final Logger log = LoggerFactory.getLogger(DatabaseWriters.class);

  private final CouchClient couch;
  private final Supplier<String> messageDb;
  private final RelayObserver observer;
  private final Runnable changed;
  private final Budget budget = new Budget();
  private final ExecutorService threads = DaemonThreads.pool("store");
  private final Map<String, DatabaseWriter> lanes = new ConcurrentHashMap<>();
  private final Map<String, DatabaseWriter> asides = new ConcurrentHashMap<>();
  private volatile Deadline nextRejectionLog = Deadline.now();
  private volatile boolean halted;

  /**
   * Starts nothing yet.
   *
   * @param messageDb names the rejected database, which all lanes share
   * @param changed run when a lane has become ready
   */
  public DatabaseWriters(
      CouchClient couch, Supplier<String> messageDb, RelayObserver observer, Runnable changed) {
    this.couch = couch;
    this.messageDb = messageDb;
    this.observer = observer;
    this.changed = changed;
  }

  /** The lane into a database, which is created with its view in the background. */
  public DatabaseWriter writerFor(String db) {
    DatabaseWriter lane =
        lanes.computeIfAbsent(
            db,
            name ->
                new DatabaseWriter(
                    new DatabaseSetup(couch.database(name), true),
                    this,
                    (entry, reason) -> {
                      setAside(
                          new Rejection(entry.receipt, name, reason),
                          writerFor(name).finish(entry));
                      return true;
                    }));
    lane.wake();
    return lane;
  }

  /** The claims are settled only once the rejected database holds the message. */
  void setAside(Rejection rejection, List<AckHandle> claims) {
    String db = Rejection.databaseFor(messageDb.get());
    DatabaseWriter aside =
        asides.computeIfAbsent(
            db,
            name ->
                new DatabaseWriter(
                    new DatabaseSetup(couch.database(name), false),
                    this,
                    (entry, reason) -> false));
    if (nextRejectionLog.passed()) {
      nextRejectionLog = Deadline.in(Duration.ofMinutes(1));
      log.warn(
          "listener {}: setting a message aside in {} ({}); \"amqp-relay rejected\" lists them all",
          rejection.receipt().listener(),
          db,
          rejection.reason());
    }
    NewDocument document = rejection.document();
    claims.forEach(claim -> aside.add(rejection.receipt(), document, new Rejecting(claim)));
  }

  private record Rejecting(AckHandle claim) implements AckHandle {
    @Override
    public boolean abandoned() {
      return claim.abandoned();
    }

    @Override
    public void settle(DeliveryOutcome outcome) {
      claim.settle(outcome == DeliveryOutcome.DROPPED ? outcome : DeliveryOutcome.REJECTED);
    }

    @Override
    public void acknowledge() {
      claim.acknowledge();
    }
  }

  /** What keeps messages from being set aside. */
  public Optional<String> rejectedProblem() {
    String db = Rejection.databaseFor(messageDb.get());
    return Optional.ofNullable(asides.get(db))
        .map(DatabaseWriter::problem)
        .map(problem -> "database " + db + ": " + problem);
  }

  /** To be called a few times a second. */
  public void keepWarm() {
    lanes.values().forEach(lane -> lane.target().keepWarm(lane.idle(), threads));
  }

  /** Starts no further write, and waits for those under way. */
  public void halt(Deadline deadline) {
    halted = true;
    all().forEach(DatabaseWriter::halt);
    deadline.await(() -> all().allMatch(DatabaseWriter::idle));
  }

  private Stream<DatabaseWriter> all() {
    return Stream.concat(lanes.values().stream(), asides.values().stream());
  }

  boolean halted() {
    return halted;
  }

  boolean answering() {
    return couch.answering();
  }

  Budget budget() {
    return budget;
  }

  RelayObserver observer() {
    return observer;
  }

  void execute(Runnable work) {
    threads.execute(work);
  }

  void changed() {
    changed.run();
  }
}
