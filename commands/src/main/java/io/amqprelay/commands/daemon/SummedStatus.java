package io.amqprelay.commands.daemon;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import com.fasterxml.jackson.databind.JsonNode;
import io.amqprelay.client.concurrent.DaemonThreads;
import io.amqprelay.commands.rpc.Backlogs;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.Supplier;

/**
 * This relay's status for the page and the metrics, with what other relays hold in its backlogs. It
 * asks them only while a queue has a backlog and other consumers. Thread-safe.
 */
final class SummedStatus implements Supplier<JsonNode> {
  private static final Duration TIMEOUT = Duration.ofSeconds(2);

  private final Supplier<JsonNode> own;
  private final Supplier<List<JsonNode>> allRelays;
  private final Executor thread = DaemonThreads.pool("other relays");
  private CompletableFuture<List<JsonNode>> asking = CompletableFuture.completedFuture(List.of());

  SummedStatus(Supplier<JsonNode> own, Supplier<List<JsonNode>> allRelays) {
    this.own = own;
    this.allRelays = allRelays;
  }

  @Override
  public JsonNode get() {
    JsonNode status = own.get();
    if (!Backlogs.mayBeHeldByOthers(status)) {
      return status;
    }
    // Without the others' answers, this relay's own figures are the best that is known.
    List<JsonNode> relays =
        ask()
            .exceptionally(failure -> List.of())
            .completeOnTimeout(List.of(), TIMEOUT.toMillis(), MILLISECONDS)
            .join();
    return Backlogs.withHeldByOthers(status, relays);
  }

  private synchronized CompletableFuture<List<JsonNode>> ask() {
    if (asking.isDone()) {
      asking = CompletableFuture.supplyAsync(allRelays, thread);
    }
    return asking;
  }
}
