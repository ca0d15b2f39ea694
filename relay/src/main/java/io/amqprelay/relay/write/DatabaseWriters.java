package io.amqprelay.relay.write;

import io.amqprelay.client.concurrent.DaemonThreads;
import io.amqprelay.client.concurrent.Deadline;
import io.amqprelay.client.concurrent.MemoryBudget;
import io.amqprelay.client.concurrent.MemoryLimiter;
import io.amqprelay.client.couch.CouchClient;
import io.amqprelay.config.RelaySettings;
import io.amqprelay.message.command.ListenCommand;
import io.amqprelay.message.document.Rejection;
import io.amqprelay.message.protobuf.DescriptorSet;
import io.amqprelay.message.protobuf.ProtobufSpec;
import io.amqprelay.relay.amqp.Broker;
import io.amqprelay.relay.unredacted.UnredactedQueue;
import io.amqprelay.store.Appender;
import io.amqprelay.store.open.MessageStores;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Builds a writer for each database that the relay writes to, and stops them. Thread-safe. */
public final class DatabaseWriters {
  /** The thread that reads the broker's socket waits this long. After 30 s the broker hangs up. */
  private static final Duration MAX_WAIT_FOR_MEMORY = Duration.ofSeconds(10);

  private final CouchClient couch;
  private final Supplier<RelaySettings> settings;
  private final MessageStores stores;
  private final DescriptorSet.Source descriptors;
  private final RelayObserver observer;
  private final Runnable onReady;
  private final MemoryLimiter messageMemory = new MemoryLimiter(MemoryBudget.WRITES);
  private final ExecutorService executor = DaemonThreads.pool("write");
  private final Map<String, MessageSink> sinks = new ConcurrentHashMap<>();

  private final List<DatabaseWriter> writers = new ArrayList<>();

  private final RejectionSink rejections;
  private boolean stopped;

  /**
   * Starts nothing yet.
   *
   * @param settings as they are now; they name the rejected database, which all others share
   * @param onReady run when a database has begun to take writes; it must not block
   */
  public DatabaseWriters(
      CouchClient couch,
      Supplier<RelaySettings> settings,
      MessageStores stores,
      DescriptorSet.Source descriptors,
      Function<RelaySettings, Broker> broker,
      RelayObserver observer,
      Runnable onReady) {
    this.descriptors = descriptors;
    this.couch = couch;
    this.settings = settings;
    this.stores = stores;
    this.observer = observer;
    this.onReady = onReady;
    MemoryLimiter rejectedMemory = new MemoryLimiter(MemoryBudget.REJECTED_WRITES);
    rejections =
        new RejectionSink(
            () -> Rejection.databaseFor(settings.get().messageDb()),
            db -> start(stores.plainAppender(db, observer), null),
            () -> new MemoryAccount(rejectedMemory, MAX_WAIT_FOR_MEMORY),
            new UnredactedBodyWriter(
                new UnredactedQueue.Publisher(settings, broker)::publish,
                DaemonThreads.pool("unredacted", 1)));
  }

  /**
   * Throws a {@link ConfigException} if the command names Protobuf descriptors or a type that is
   * not there.
   */
  public void checkDescriptors(ListenCommand command) {
    ProtobufSpec protobuf = command.protobuf();
    if (protobuf != null) {
      protobuf.check(descriptors);
    }
  }

  /** The way into a message database, which is created with its view in the background. */
  public MessageSink sinkFor(String db) {
    return sinks.computeIfAbsent(db, this::newSink);
  }

  private MessageSink newSink(String name) {
    DatabaseWriter writer = start(stores.open(name, settings).appender(observer), rejections);
    MemoryAccount memory = new MemoryAccount(messageMemory, MAX_WAIT_FOR_MEMORY);
    return new MessageSink(name, writer, memory, rejections, couch::answering, descriptors);
  }

  private synchronized DatabaseWriter start(
      Appender destination, BatchWriter.@Nullable RefusalHandler refusals) {
    DatabaseWriter writer = new DatabaseWriter(destination, refusals, executor, observer, onReady);
    writers.add(writer);
    return stopped ? writer : writer.start();
  }

  /** What keeps messages from being set aside. */
  public Optional<String> rejectedProblem() {
    return Optional.ofNullable(rejections.problem());
  }

  /** Starts no further write, and waits for those under way. */
  public void halt(Deadline deadline) {
    List<DatabaseWriter> all;
    synchronized (this) {
      stopped = true;
      all = List.copyOf(writers);
    }
    all.forEach(DatabaseWriter::stop);
    deadline.await(() -> all.stream().allMatch(DatabaseWriter::isIdle));
  }
}
