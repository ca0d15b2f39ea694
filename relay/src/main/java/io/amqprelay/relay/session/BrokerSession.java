package io.amqprelay.relay.session;

import io.amqprelay.client.concurrent.DaemonThreads;
import io.amqprelay.client.concurrent.Deadline;
import io.amqprelay.client.concurrent.RelayClock;
import io.amqprelay.config.Flags;
import io.amqprelay.config.QueueSpec;
import io.amqprelay.config.RelaySettings;
import io.amqprelay.relay.amqp.AmqpConnection;
import io.amqprelay.relay.amqp.Broker;
import io.amqprelay.relay.amqp.BrokerException;
import java.time.Duration;
import java.util.function.Consumer;
import java.util.function.IntSupplier;
import org.jspecify.annotations.Nullable;

/**
 * The connections that listeners use. It is disposable: once one call finds it closed, its owner
 * drops it, with every channel and delivery tag, and opens another. Thread-safe.
 */
public final class BrokerSession implements AutoCloseable {
  /**
   * A cluster takes about 110 s to refuse the declaration of a classic queue whose node is down.
   * Waiting for that gives its listener the cause; a timeout would close the shared connection.
   */
  private static final Duration DECLARE_TIMEOUT = Duration.ofMinutes(3);

  /** How long a command waits for an election that is under way. */
  private static final Duration ELECTION_WAIT = Duration.ofSeconds(3);

  private final Broker broker;
  private final AmqpConnection main;
  private final LeaderElection election;
  private @Nullable AmqpConnection declarations;

  /**
   * Connects.
   *
   * @param installation names the leader's lock
   * @param largestBody see {@link Broker#open}
   * @param leaderChanged runs when {@link #isLeader} may have changed, and must not block
   * @param admit gets the first connection before anything uses it, and throws to refuse it
   */
  public BrokerSession(
      Broker broker,
      String installation,
      IntSupplier largestBody,
      Runnable leaderChanged,
      Consumer<AmqpConnection> admit) {
    this.broker = broker;
    main = broker.open("listeners", largestBody);
    try {
      admit.accept(main);
    } catch (RuntimeException e) {
      main.close();
      throw e;
    }
    election =
        new LeaderElection(
            onClose -> QuorumQueueLock.open(broker, installation, onClose),
            RelayClock.SYSTEM,
            leaderChanged);
    main.onClose(election::close);
    DaemonThreads.start("election", election::run);
  }

  /** The largest body that a listener takes. */
  public static int largestBody(RelaySettings settings) {
    return Math.min(settings.maxMessageBytes(), heapLimit());
  }

  /** The largest body that the heap can take: the client holds it twice while it arrives. */
  private static int heapLimit() {
    return (int) Math.min(Integer.MAX_VALUE, Runtime.getRuntime().maxMemory() / 3);
  }

  public Broker broker() {
    return broker;
  }

  /** For consumers and exclusive queues. Its answers wait behind the deliveries. */
  public AmqpConnection main() {
    return main;
  }

  /** For declarations and questions, which must be answered while the deliveries are held back. */
  public synchronized AmqpConnection declarations() {
    main.checkOpen();
    if (declarations == null || !declarations.isOpen()) {
      declarations = broker.open("declarations", BrokerSession::heapLimit, DECLARE_TIMEOUT);
    }
    return declarations;
  }

  /** The connection that may use this queue. */
  public AmqpConnection connectionFor(QueueSpec queue) {
    return queue.flags().is(Flags.Flag.EXCLUSIVE) ? main : declarations();
  }

  public boolean isLeader() {
    return election.isLeader() && main.isOpen();
  }

  /** Becomes the leader if there is none, and returns whether this relay is the leader. */
  public boolean contend() {
    return election.awaitOutcome(Deadline.in(ELECTION_WAIT)) && main.isOpen();
  }

  /**
   * Whether another relay has taken the leadership from this one. The session must then be dropped,
   * since its exclusive queues lock the new leader out.
   */
  public boolean wasReplaced() {
    return election.wasReplaced();
  }

  /** Why no relay leads, as far as this one can tell; null while one does. */
  public @Nullable String noLeader() {
    return election.noLeader();
  }

  /** Whether a failure is that of a connection, and says nothing about one listener. */
  public boolean isLost(RuntimeException failure) {
    return !main.isOpen()
        || (failure instanceof BrokerException broken && broken.isConnectionFailure());
  }

  @Override
  public void close() {
    main.close();
    synchronized (this) {
      if (declarations != null) {
        declarations.close();
      }
    }
  }
}
