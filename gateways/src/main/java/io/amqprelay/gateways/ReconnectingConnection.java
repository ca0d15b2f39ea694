package io.amqprelay.gateways;

import io.amqprelay.client.concurrent.DaemonThreads;
import io.amqprelay.client.connect.ErrorState;
import io.amqprelay.client.connect.ReconnectLoop;
import io.amqprelay.relay.amqp.AmqpConnection;
import io.amqprelay.relay.amqp.Broker;
import java.time.Duration;
import java.util.function.BooleanSupplier;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Keeps a connection to the broker open, on a thread of its own. */
public final class ReconnectingConnection implements AutoCloseable {
  private static final Duration IDLE = Duration.ofSeconds(3);

  private final Broker broker;
  private final String purpose;
  private final ErrorState error;
  private final ReconnectLoop loop;
  private volatile @Nullable AmqpConnection current;

  public ReconnectingConnection(Broker broker, String purpose) {
    this.broker = broker;
    this.purpose = purpose;
    error = new ErrorState(purpose);
    loop = new ReconnectLoop(error);
  }

  /**
   * Connects once it is {@code needed}.
   *
   * @param setUp prepares each new connection, and returns a step that is run on each {@link #wake}
   *     and every few seconds. If either throws, the connection is replaced.
   */
  public void start(BooleanSupplier needed, Function<AmqpConnection, Runnable> setUp) {
    DaemonThreads.start(purpose, () -> loop.run(() -> serve(needed, setUp)));
  }

  private void serve(BooleanSupplier needed, Function<AmqpConnection, Runnable> setUp) {
    if (!needed.getAsBoolean()) {
      error.clear();
      loop.sleep(IDLE);
      return;
    }
    try (AmqpConnection connection = broker.open(purpose, () -> AmqpEvents.MAX_BYTES)) {
      current = connection;
      connection.onClose(loop::wake);
      Runnable step = setUp.apply(connection);
      while (!loop.isClosed()) {
        connection.checkOpen();
        step.run();
        loop.succeeded();
        loop.sleep(IDLE);
      }
    }
  }

  public void wake() {
    loop.wake();
  }

  public @Nullable String error() {
    return error.cause();
  }

  /** Does not wait: closing can hang for as long as the broker blocks publishers. */
  @Override
  public void close() {
    loop.close();
    AmqpConnection last = current;
    if (last != null) {
      DaemonThreads.start(purpose, last::close);
    }
  }
}
