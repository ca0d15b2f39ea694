package io.amqprelay.relay.replay;

import com.rabbitmq.client.AMQP;
import io.amqprelay.client.concurrent.Backoff;
import io.amqprelay.client.concurrent.Deadline;
import io.amqprelay.client.concurrent.Sleeper;
import io.amqprelay.client.connect.ServerException;
import io.amqprelay.config.QueueSpec;
import io.amqprelay.message.json.Digest;
import io.amqprelay.relay.amqp.AmqpConnection;
import io.amqprelay.relay.amqp.BrokerException;
import io.amqprelay.store.DeadLetterState;
import io.amqprelay.store.DeadLetterStates;
import io.amqprelay.store.MessageStore;
import io.amqprelay.store.StateChange;
import io.amqprelay.store.StoredMessage;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import java.util.function.Function;

/**
 * Records a retry in the dead letters' states, a batch at a time: as sending before the first copy
 * goes out, and as retried once the broker has confirmed it. Each batch holds a lock, an exclusive
 * queue, which the broker frees when its holder dies. So two retries never send one message, and a
 * message that is found as sending was left so by one that was cut off. Thread-safe.
 */
final class RetryRecords implements Republisher.Observer {
  static final int BATCH = 1_000;

  /** Longer than a batch may wait for its confirms. */
  private static final Duration LOCK_WAIT = ConfirmWindow.SILENCE.multipliedBy(2);

  private final DeadLetterStates states;
  private final String lock;
  private final Function<DeadLetterState, StateChange> changes;
  private final Republisher.Observer observer;
  private final Set<String> confirmed = ConcurrentHashMap.newKeySet();

  /** The copies of this batch that the broker may have. */
  private final Set<String> published = ConcurrentHashMap.newKeySet();

  RetryRecords(
      MessageStore store,
      Function<DeadLetterState, StateChange> changes,
      Republisher.Observer observer) {
    this.changes = changes;
    this.observer = observer;
    states = store.states();
    lock = QueueSpec.INTERNAL_PREFIX + "retry:" + new Digest().add(store.name()).hex(8);
  }

  /**
   * Has those sent that are still open, and returns true. {@code publish} returns once the broker
   * has answered for each.
   */
  boolean send(
      List<StoredMessage> batch, AmqpConnection connection, Consumer<List<StoredMessage>> publish) {
    acquire(connection);
    try {
      Set<String> cutOff = new HashSet<>();
      List<StoredMessage> claimed =
          states.change(
              batch,
              message -> {
                if (states.of(message) == DeadLetterState.SENDING) {
                  cutOff.add(message.id());
                }
                return states.of(message).isOpen();
              },
              changes.apply(DeadLetterState.SENDING));
      observer.mayRepeat(cutOff.size());
      try {
        publish.accept(claimed);
      } finally {
        record(claimed, cutOff);
      }
      return true;
    } finally {
      if (connection.isOpen()) {
        connection.call(it -> it.queueDelete(lock));
      }
    }
  }

  /** Tells of a message in a dry run, if a retry that was cut off may have sent it. */
  void noteIfInDoubt(StoredMessage message) {
    observer.mayRepeat(states.of(message) == DeadLetterState.SENDING ? 1 : 0);
  }

  void publishing(String id) {
    published.add(id);
  }

  /** A copy that was published and not confirmed stays as sending. */
  private void record(List<StoredMessage> claimed, Set<String> cutOff) {
    if (!confirmed.isEmpty()) {
      states.change(
          claimed, it -> confirmed.contains(it.id()), changes.apply(DeadLetterState.RETRIED));
    }
    if (confirmed.size() < claimed.size()) {
      states.change(
          claimed,
          it ->
              !published.contains(it.id())
                  && !cutOff.contains(it.id())
                  && states.of(it) == DeadLetterState.SENDING,
          changes.apply(DeadLetterState.OPEN));
    }
    confirmed.clear();
    published.clear();
  }

  private void acquire(AmqpConnection connection) {
    Deadline giveUp = Deadline.in(LOCK_WAIT);
    for (Backoff backoff = new Backoff(Duration.ofMillis(20), Duration.ofMillis(500));
        ;
        new Sleeper().sleep(backoff.next())) {
      try {
        connection.call(it -> it.queueDeclare(lock, false, true, false, null));
        return;
      } catch (BrokerException e) {
        if (e.code() != AMQP.RESOURCE_LOCKED) {
          throw e;
        } else if (giveUp.passed()) {
          throw new ServerException(
              "another retry has held the lock " + lock + " for minutes; try again", e);
        }
      }
    }
  }

  @Override
  public void confirmed(String id, boolean exact) {
    sent(id, exact);
  }

  @Override
  public void sent(String id, boolean exact) {
    if (confirmed.add(id)) {
      observer.sent(id, exact);
    }
  }

  @Override
  public void warn(String warning) {
    observer.warn(warning);
  }

  @Override
  public void skipped(String id, String reason) {
    published.remove(id);
    observer.skipped(id, reason);
  }
}
