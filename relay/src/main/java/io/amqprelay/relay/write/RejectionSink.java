package io.amqprelay.relay.write;

import io.amqprelay.message.document.NewDocument;
import io.amqprelay.message.document.ReceivedMessage;
import io.amqprelay.message.document.Rejection;
import io.amqprelay.relay.concurrent.Deadline;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Where messages go that cannot be stored. Their deliveries are acked only once the rejected
 * database holds them. They have memory of their own, and each listener an account in it, so a
 * rejected database that takes no writes stops only the listeners that need it. Thread-safe.
 */
final class RejectionSink implements BatchWriter.RefusalHandler {
  private static final Logger log = LoggerFactory.getLogger(RejectionSink.class);

  private final Supplier<String> db;
  private final Function<String, DatabaseWriter> newWriter;
  private final Supplier<MemoryAccount> newAccount;
  private final Map<String, DatabaseWriter> writers = new ConcurrentHashMap<>();
  private final Map<String, MemoryAccount> accounts = new ConcurrentHashMap<>();
  private volatile Deadline nextLog = Deadline.now();

  /** The database's name is asked for each time, since it follows the config document. */
  RejectionSink(
      Supplier<String> db,
      Function<String, DatabaseWriter> newWriter,
      Supplier<MemoryAccount> newAccount) {
    this.db = db;
    this.newWriter = newWriter;
    this.newAccount = newAccount;
  }

  @Override
  public void setAside(Rejection rejection, List<HeldDelivery> deliveries) {
    for (HeldDelivery delivery : deliveries) {
      accept(rejection, delivery.handle());
      delivery.releaseMemory();
    }
  }

  /** See {@link MessageSink#accept}. */
  void accept(Rejection rejection, AckHandle handle) {
    ReceivedMessage received = rejection.received();
    NewDocument document = rejection.document();
    HeldDelivery delivery =
        accounts
            .computeIfAbsent(received.listener(), listener -> newAccount.get())
            .hold(handle, MessageSink.heapBytes(received, document));
    if (delivery == null) {
      handle.giveBack();
      return;
    }
    handle.mayWaitLong();
    String name = db.get();
    if (nextLog.passed()) {
      nextLog = Deadline.in(Duration.ofMinutes(1));
      log.warn(
          "listener {}: setting a message aside in {} ({}); \"amqp-relay rejected\" lists them all",
          received.listener(),
          name,
          rejection.reason());
    }
    writers.computeIfAbsent(name, newWriter).add(received, document, delivery);
  }

  boolean isFullFor(String listener) {
    MemoryAccount account = accounts.get(listener);
    return account != null && account.isFull();
  }

  /** Why the rejected database takes no writes; null if it does, or was never needed. */
  @Nullable String problem() {
    String name = db.get();
    DatabaseWriter writer = writers.get(name);
    String problem = writer == null ? null : writer.problem();
    return problem == null ? null : "database " + name + ": " + problem;
  }

  /** The same, for a listener that has a message to set aside. */
  @Nullable String problemFor(String listener) {
    MemoryAccount account = accounts.get(listener);
    String problem = account == null || (account.isEmpty() && !account.isFull()) ? null : problem();
    return problem == null
        ? null
        : "a refused message stays in the queue until it can be set aside; " + problem;
  }
}
