package io.amqprelay.relay.session;

import io.amqprelay.config.Flags;
import io.amqprelay.config.QueueSpec;
import io.amqprelay.config.Settings;
import io.amqprelay.relay.amqp.AmqpConnection;
import io.amqprelay.relay.amqp.Broker;
import io.amqprelay.relay.amqp.BrokerException;
import java.util.function.IntSupplier;
import org.jspecify.annotations.Nullable;

/**
 * The connections that listeners use. It is disposable: once one call finds it closed, its owner
 * drops it, with every channel and delivery tag, and opens another. Thread-safe.
 */
public final class BrokerSession implements AutoCloseable {
  private final Broker broker;
  private final AmqpConnection main;
  private final LeaderLock lock;
  private @Nullable AmqpConnection side;

  /**
   * Connects.
   *
   * @param installation names the lead's lock
   * @param largestBody see {@link Broker#open}
   */
  public BrokerSession(Broker broker, String installation, IntSupplier largestBody) {
    this.broker = broker;
    main = broker.open("listeners", largestBody);
    lock = new LeaderLock(installation, main, this::side);
  }

  /** The largest body that a listener takes. */
  public static int largestBody(Settings settings) {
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
  public synchronized AmqpConnection side() {
    main.checkOpen();
    if (side == null || !side.isOpen()) {
      side = broker.open("declarations", BrokerSession::heapLimit);
    }
    return side;
  }

  /** The link that may use this queue. */
  public AmqpConnection linkFor(QueueSpec queue) {
    return queue.flags().is(Flags.Flag.EXCLUSIVE) ? main : side();
  }

  public boolean isLead() {
    return lock.held();
  }

  /** Becomes the lead if there is none, and returns whether this relay leads. */
  public boolean contend() {
    return lock.contend();
  }

  /** Whether a failure is that of a connection, and says nothing about one listener. */
  public boolean isLost(RuntimeException failure) {
    return !main.isOpen() || (failure instanceof BrokerException broken && broken.code() == 0);
  }

  @Override
  public void close() {
    main.close();
    synchronized (this) {
      if (side != null) {
        side.close();
      }
    }
  }
}
