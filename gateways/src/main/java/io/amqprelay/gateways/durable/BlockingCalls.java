package io.amqprelay.gateways.durable;

import io.amqprelay.client.concurrent.SerialExecutor;
import io.amqprelay.gateways.GatewayErrors;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;

/**
 * A gateway's calls that wait for a server. They run in order, and their futures complete on the
 * gateway's thread. Thread-safe.
 */
public final class BlockingCalls implements AutoCloseable {
  private final SerialExecutor worker = new SerialExecutor("gateway-calls");
  private final SerialExecutor gatewayThread;
  private volatile boolean closed;

  public BlockingCalls(SerialExecutor gatewayThread) {
    this.gatewayThread = gatewayThread;
  }

  /** A call whose future is cancelled before it starts is not made. */
  <T> CompletableFuture<T> call(Supplier<T> call) {
    if (closed) {
      return CompletableFuture.failedFuture(GatewayErrors.closed());
    }
    CompletableFuture<T> result = new CompletableFuture<>();
    worker.execute(
        () -> {
          try {
            if (!result.isDone()) {
              gatewayThread.complete(result, call.get());
            }
          } catch (RuntimeException e) {
            gatewayThread.fail(result, e);
          }
        });
    return result;
  }

  @SuppressWarnings("NullAway") // A future of Void holds null.
  CompletableFuture<Void> run(Runnable call) {
    return call(
        () -> {
          call.run();
          return null;
        });
  }

  @Override
  public void close() {
    closed = true;
  }
}
