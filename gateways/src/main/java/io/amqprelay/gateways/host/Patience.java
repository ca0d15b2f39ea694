package io.amqprelay.gateways.host;

import static java.util.concurrent.TimeUnit.SECONDS;

import io.amqprelay.relay.concurrent.DaemonThreads;
import java.time.Duration;
import java.util.concurrent.Callable;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeoutException;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Runs a plugin's code so that it can neither hang nor bring down its caller. */
final class Patience {
  static final Duration LIMIT = Duration.ofSeconds(10);

  /** The message is one line, for the operator. */
  static final class Failed extends Exception {
    Failed(String message, @Nullable Throwable cause) {
      super(message, cause);
    }
  }

  private Patience() {}

  /** {@code late} gets a result that comes after the limit, to free what it holds. */
  static <T> T call(String what, Callable<T> work, Consumer<T> late) throws Failed {
    CompletableFuture<T> result = new CompletableFuture<>();
    Thread thread =
        DaemonThreads.start(
            "plugin",
            () -> {
              try {
                T value = work.call();
                if (!result.complete(value)) {
                  late.accept(value);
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
      throw new Failed(hangs ? what + " took over " + LIMIT.toSeconds() + " s" : reason(e), e);
    }
  }

  static String reason(Throwable failure) {
    Throwable cause = failure.getCause();
    if (cause != null
        && (failure instanceof CompletionException || failure instanceof ExecutionException)) {
      return reason(cause);
    }
    String message = failure.getMessage();
    return line(message == null || failure instanceof Error ? failure.toString() : message);
  }

  /** A plugin's text, made fit for a log line or a header. */
  static String line(String text) {
    return text.codePoints()
        .limit(500)
        .map(
            c -> Character.isISOControl(c) || Character.getType(c) == Character.SURROGATE ? ' ' : c)
        .collect(StringBuilder::new, StringBuilder::appendCodePoint, StringBuilder::append)
        .toString();
  }
}
