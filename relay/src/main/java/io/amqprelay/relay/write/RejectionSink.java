package io.amqprelay.relay.write;

import io.amqprelay.client.concurrent.Deadline;
import io.amqprelay.message.document.NewDocument;
import io.amqprelay.message.document.ReceivedMessage;
import io.amqprelay.message.document.Rejection;
import java.time.Duration;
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
  private final UnredactedBodyWriter unredacted;
  private final Map<String, DatabaseWriter> writers = new ConcurrentHashMap<>();
  private final Map<String, MemoryAccount> accounts = new ConcurrentHashMap<>();
  private volatile Deadline nextLog = Deadline.now();

  /** The database's name is asked for each time, since it follows the config document. */
  RejectionSink(
      Supplier<String> db,
      Function<String, DatabaseWriter> newWriter,
      Supplier<MemoryAccount> newAccount,
      UnredactedBodyWriter unredacted) {
    this.unredacted = unredacted;
    this.db = db;
    this.newWriter = newWriter;
    this.newAccount = newAccount;
  }

  @Override
  public void setAside(Rejection rejection, HeldDelivery delivery) {
    accept(rejection, delivery.handle());
    delivery.releaseMemory();
  }

  /** Sets a message aside whose body must wait in the broker. */
  void accept(Rejection rejection, byte[] body, AckHandle handle) {
    NewDocument document = rejection.document();
    HeldDelivery delivery =
        accountOf(rejection)
            .hold(handle, body.length + MessageSink.heapBytes(rejection.received(), document));
    if (delivery == null) {
      handle.giveBack();
      return;
    }
    AckHandle afterDocument = unredacted.thenPublish(document.id(), body, delivery);
    write(rejection, document, new HeldDelivery(afterDocument, accountOf(rejection), 0));
  }

  private MemoryAccount accountOf(Rejection rejection) {
    return accounts.computeIfAbsent(rejection.received().listener(), listener -> newAccount.get());
  }

  /** See {@link MessageSink#accept}. */
  void accept(Rejection rejection, AckHandle handle) {
    NewDocument document = rejection.document();
    HeldDelivery delivery =
        accountOf(rejection).hold(handle, MessageSink.heapBytes(rejection.received(), document));
    if (delivery == null) {
      handle.giveBack();
    } else {
      write(rejection, document, delivery);
    }
  }

  private void write(Rejection rejection, NewDocument document, HeldDelivery delivery) {
    ReceivedMessage received = rejection.received();
    delivery.handle().mayWaitLong();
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

  /** Why messages cannot be set aside; null if they can, or none had to be. */
  @Nullable String problem() {
    String name = db.get();
    DatabaseWriter writer = writers.get(name);
    String problem = writer == null ? null : writer.problem();
    if (problem != null) {
      return "database " + name + ": " + problem;
    }
    problem = unredacted.problem();
    return problem == null
        ? null
        : "a body that drop cannot redact is not taken by its queue: " + problem;
  }

  /** Why a listener's message cannot be set aside; null if it can, or the listener has none. */
  @Nullable String problemFor(String listener) {
    MemoryAccount account = accounts.get(listener);
    String problem = account == null || (account.isEmpty() && !account.isFull()) ? null : problem();
    return problem == null
        ? null
        : "a refused message stays in the queue until it can be set aside; " + problem;
  }
}
