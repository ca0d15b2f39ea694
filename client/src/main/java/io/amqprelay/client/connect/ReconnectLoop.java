package io.amqprelay.client.connect;

import io.amqprelay.client.concurrent.Backoff;
import io.amqprelay.client.concurrent.RelayClock;
import io.amqprelay.client.concurrent.Sleeper;
import java.time.Duration;
import java.util.function.Consumer;

/**
 * Repeats work with a server until the loop is closed, and backs off after each failure. One thread
 * calls {@link #run}, and from within the attempt {@link #succeeded} and {@link #sleep}; any thread
 * may call the rest.
 */
public final class ReconnectLoop implements AutoCloseable {
  private final RelayClock clock;
  private final Consumer<RuntimeException> onFailure;
  private final Runnable onSuccess;
  private final Backoff backoff = new Backoff();
  private final Sleeper idle = new Sleeper();
  private final Sleeper retryDelay = new Sleeper();
  private volatile boolean closed;

  public ReconnectLoop(ErrorState errors) {
    this(errors::report, errors::clear);
  }

  public ReconnectLoop(Consumer<RuntimeException> onFailure, Runnable onSuccess) {
    this(RelayClock.SYSTEM, onFailure, onSuccess);
  }

  public ReconnectLoop(RelayClock clock, Consumer<RuntimeException> onFailure, Runnable onSuccess) {
    this.clock = clock;
    this.onFailure = onFailure;
    this.onSuccess = onSuccess;
  }

  /**
   * Runs the attempt again at once when it returns, and after a delay when it throws. A failure
   * after {@link #close} is not reported, since closing usually causes it.
   */
  public void run(Runnable attempt) {
    while (!closed) {
      try {
        attempt.run();
      } catch (RuntimeException e) {
        if (!closed) {
          onFailure.accept(e);
          backOff();
        }
      }
    }
  }

  private void backOff() {
    try {
      clock.sleep(retryDelay, backoff.next());
    } catch (IllegalStateException interrupted) {
      // The owner may follow its close with an interrupt, to end an attempt that blocks.
      if (!closed) {
        throw interrupted;
      }
    }
  }

  /** Resets the backoff. The attempt calls this whenever its connection has worked. */
  public void succeeded() {
    backoff.reset();
    onSuccess.run();
  }

  /** Waits for {@link #wake} or {@link #close}, at most for the limit. */
  public void sleep(Duration limit) {
    clock.sleep(idle, limit);
  }

  /** Ends a {@link #sleep}, but not the delay after a failure: that would make a busy loop. */
  public void wake() {
    idle.wake();
  }

  public boolean isClosed() {
    return closed;
  }

  /** Does not wait for a running attempt. */
  @Override
  public void close() {
    closed = true;
    idle.wake();
    retryDelay.wake();
  }
}
