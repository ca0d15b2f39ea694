package io.amqprelay.gateways.host;

import io.amqprelay.relay.amqp.AmqpConnection;
import io.amqprelay.relay.amqp.Broker;
import io.amqprelay.relay.concurrent.Backoff;
import io.amqprelay.relay.concurrent.DaemonThreads;
import io.amqprelay.relay.concurrent.Sleeper;
import io.amqprelay.relay.server.ErrorState;
import java.time.Duration;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Keeps a connection to the broker, on a thread of its own. Each gets a session built anew. */
final class Line implements AutoCloseable {
  private static final Duration IDLE = Duration.ofSeconds(3);

  private final Sleeper alarm = new Sleeper();
  private final Broker broker;
  private final String purpose;
  private final ErrorState trouble;
  private volatile @Nullable AmqpConnection link;
  private volatile boolean closed;

  Line(Broker broker, String purpose) {
    this.broker = broker;
    this.purpose = purpose;
    trouble = new ErrorState(purpose);
  }

  /**
   * Connects once it is {@code needed}.
   *
   * @param session sets a connection up, and gives what is run on each {@link #wake} and now and
   *     then. If either throws, the connection is dropped.
   */
  void start(BooleanSupplier needed, Function<AmqpConnection, Runnable> session) {
    DaemonThreads.start(
        purpose,
        () -> {
          Backoff backoff = new Backoff();
          while (!closed) {
            if (needed.getAsBoolean()) {
              serve(session, backoff);
              LockSupport.parkNanos(backoff.next().toNanos());
            } else {
              trouble.clear();
              alarm.sleep(IDLE);
            }
          }
        });
  }

  private void serve(Function<AmqpConnection, Runnable> session, Backoff backoff) {
    try (AmqpConnection opened = broker.open(purpose, () -> Bus.LARGEST_EVENT)) {
      link = opened;
      opened.onClose(this::wake);
      Runnable step = session.apply(opened);
      while (!closed) {
        opened.checkOpen();
        step.run();
        trouble.clear();
        backoff.reset();
        alarm.sleep(IDLE);
      }
    } catch (RuntimeException e) {
      if (!closed) {
        trouble.report(e);
      }
    }
  }

  void wake() {
    alarm.wake();
  }

  @Nullable String trouble() {
    return trouble.cause();
  }

  /** Does not wait: closing can hang for as long as the broker holds publishers back. */
  @Override
  public void close() {
    closed = true;
    wake();
    AmqpConnection last = link;
    if (last != null) {
      DaemonThreads.start(purpose, last::close);
    }
  }
}
