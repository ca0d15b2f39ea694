package io.amqprelay.gateways.lifecycle;

import static java.util.concurrent.TimeUnit.SECONDS;

import io.amqprelay.client.concurrent.DaemonThreads;
import io.amqprelay.gateways.GatewayErrors;
import java.time.Duration;
import java.util.concurrent.Callable;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.TimeoutException;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Runs a plugin's code so that it can neither hang nor bring down its caller. */
final class PluginTimeouts {
  static final Duration LIMIT = Duration.ofSeconds(10);

  /** The message is one line, for the operator. */
  static final class CallFailed extends Exception {
    CallFailed(String message, @Nullable Throwable cause) {
      super(message, cause);
    }
  }

  private PluginTimeouts() {}

  /** {@code onLateResult} gets a result that comes after the limit, to free what it holds. */
  static <T> T call(String what, Callable<T> work, Consumer<T> onLateResult) throws CallFailed {
    CompletableFuture<T> result = new CompletableFuture<>();
    Thread thread =
        DaemonThreads.start(
            "plugin",
            () -> {
              try {
                T value = work.call();
                if (!result.complete(value)) {
                  onLateResult.accept(value);
                }
              } catch (Throwable failure) {
                result.completeExceptionally(failure);
              }
            });
    try {
      return result.orTimeout(LIMIT.toSeconds(), SECONDS).join();
    } catch (CompletionException | CancellationException e) {
      thread.interrupt();
      boolean hangs = e.getCause() instanceof TimeoutException cause && cause.getMessage() == null;
      throw new CallFailed(
          hangs ? what + " took over " + LIMIT.toSeconds() + " s" : GatewayErrors.reason(e), e);
    }
  }
}
