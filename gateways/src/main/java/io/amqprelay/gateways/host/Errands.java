package io.amqprelay.gateways.host;

import io.amqprelay.relay.concurrent.SerialExecutor;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;

/**
 * A gateway's calls that wait for a server. They run in order, and their futures complete on the
 * gateway's thread. Thread-safe.
 */
final class Errands implements AutoCloseable {
  private final SerialExecutor worker = new SerialExecutor("gateway-errands");
  private final SerialExecutor gatewayThread;
  private volatile boolean closed;

  Errands(SerialExecutor gatewayThread) {
    this.gatewayThread = gatewayThread;
  }

  /** One whose caller has given up before its turn is left undone. */
  <T> CompletableFuture<T> call(Supplier<T> errand) {
    if (closed) {
      return CompletableFuture.failedFuture(Run.closed());
    }
    CompletableFuture<T> result = new CompletableFuture<>();
    worker.execute(
        () -> {
          try {
            if (!result.isDone()) {
              gatewayThread.complete(result, errand.get());
            }
          } catch (RuntimeException e) {
            gatewayThread.fail(result, e);
          }
        });
    return result;
  }

  @SuppressWarnings("NullAway") // A future of Void holds null.
  CompletableFuture<Void> run(Runnable errand) {
    return call(
        () -> {
          errand.run();
          return null;
        });
  }

  @Override
  public void close() {
    closed = true;
  }
}
