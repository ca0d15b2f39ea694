package io.amqprelay.gateways.host;

import io.amqprelay.relay.broker.Broker;
import io.amqprelay.relay.broker.Link;
import io.amqprelay.relay.remote.Alarm;
import io.amqprelay.relay.remote.Backoff;
import io.amqprelay.relay.remote.Daemon;
import io.amqprelay.relay.remote.Trouble;
import java.time.Duration;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Keeps a connection to the broker, on a thread of its own. Each gets a session built anew. */
final class Line implements AutoCloseable {
  private static final Duration IDLE = Duration.ofSeconds(3);

  private final Alarm alarm = new Alarm();
  private final Broker broker;
  private final String purpose;
  private final Trouble trouble;
  private volatile @Nullable Link link;
  private volatile boolean closed;

  Line(Broker broker, String purpose) {
    this.broker = broker;
    this.purpose = purpose;
    trouble = new Trouble(purpose);
  }

  /**
   * Connects once it is {@code needed}.
   *
   * @param session sets a connection up, and gives what is run on each {@link #wake} and now and
   *     then. If either throws, the connection is dropped.
   */
  void start(BooleanSupplier needed, Function<Link, Runnable> session) {
    Daemon.start(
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

  private void serve(Function<Link, Runnable> session, Backoff backoff) {
    try (Link opened = broker.open(purpose, () -> Bus.LARGEST_EVENT)) {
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
    alarm.ring();
  }

  @Nullable String trouble() {
    return trouble.cause();
  }

  /** Does not wait: closing can hang for as long as the broker holds publishers back. */
  @Override
  public void close() {
    closed = true;
    wake();
    Link last = link;
    if (last != null) {
      Daemon.start(purpose, last::close);
    }
  }
}
