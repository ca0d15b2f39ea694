package io.amqprelay.gateways.host;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.SECONDS;

import io.amqprelay.gateways.plugin.Outcome;
import io.amqprelay.gateways.plugin.Running;
import io.amqprelay.relay.amqp.AmqpConnection;
import io.amqprelay.relay.concurrent.SerialExecutor;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.CompletableFuture;

/** Hands messages to a gateway's kept subscribers, and acts on the outcomes. Thread-safe. */
final class Attempts {
  private static final Duration LONGEST = Duration.ofMinutes(1);

  /** The prefetch bounds what these hold. Larger ones share a budget. */
  static final long SMALL = 16 << 10;

  private static final long BUDGET = 32 << 20;

  /** So that a silent subscriber cannot take the whole budget. */
  private static final long SHARE = 2 << 20;

  private final Running gateway;
  private final SerialExecutor gatewayThread;
  private final Outbox outbox;
  private final Kept kept;
  private final Counts counts;
  private final Map<String, Long> heldByToken = new HashMap<>();
  private long held;

  Attempts(Running gateway, SerialExecutor gatewayThread, Outbox outbox, Kept kept, Counts counts) {
    this.gateway = gateway;
    this.gatewayThread = gatewayThread;
    this.outbox = outbox;
    this.kept = kept;
    this.counts = counts;
  }

  /**
   * Completes once the message may be acked: it was delivered, waits in the broker again, or is in
   * the rejected database. The call waits for the broker at most, and never for a subscriber.
   */
  CompletableFuture<Void> make(Parcel parcel) {
    Instant now = Instant.now();
    if (AmqpConnection.skippedBytes(parcel.properties()) > 0) {
      return reject(
          parcel, "it has over " + (Bus.LARGEST_EVENT >> 20) + " MiB, and is in its feed only");
    }
    if (parcel.progress().due().isAfter(now) || !hold(parcel)) {
      outbox.room().join();
      return postpone(parcel, parcel.progress(), now);
    }
    return CompletableFuture.completedFuture(parcel)
        .thenComposeAsync(gateway::deliver, gatewayThread)
        .orTimeout(LONGEST.toSeconds(), SECONDS)
        .exceptionally(failure -> Outcome.retry("the gateway failed: " + Patience.reason(failure)))
        .thenCompose(outcome -> settle(parcel, outcome))
        .whenComplete((settled, failure) -> release(parcel));
  }

  private CompletableFuture<Void> settle(Parcel parcel, Outcome outcome) {
    if (outcome instanceof Outcome.Retry retry) {
      Instant now = Instant.now();
      String reason = Patience.line(retry.reason());
      Progress next = parcel.progress().failed(retry.atLeast(), now);
      if (next == null) {
        return reject(parcel, "gave up after " + Progress.GIVE_UP.toHours() + " h: " + reason);
      }
      kept.noteFailure(parcel.subscription(), reason, now);
      counts.add(Counts.RETRIED, 1);
      return outbox.room().thenCompose(room -> postpone(parcel, next, now));
    } else if (outcome instanceof Outcome.Reject reject) {
      return reject(parcel, Patience.line(reject.reason()));
    }
    counts.add(
        requireNonNull(outcome) instanceof Outcome.Skipped ? "skipped" : Counts.DELIVERED, 1);
    return CompletableFuture.completedFuture(null);
  }

  private CompletableFuture<Void> postpone(Parcel parcel, Progress progress, Instant now) {
    return outbox.send(
        Queues.WAIT,
        Queues.key(progress.nextWait(now), parcel.subscription().token()),
        progress.onto(parcel.ownProperties()),
        parcel.body());
  }

  private CompletableFuture<Void> reject(Parcel parcel, String reason) {
    kept.noteFailure(parcel.subscription(), reason, Instant.now());
    return kept.reject(parcel, reason).thenRun(() -> counts.add(Counts.REJECTED, 1));
  }

  /** Whether there is memory for an attempt now. */
  private synchronized boolean hold(Parcel parcel) {
    String token = parcel.subscription().token();
    if (parcel.weight() > SMALL
        && (held >= BUDGET || heldByToken.getOrDefault(token, 0L) >= SHARE)) {
      return false;
    }
    count(token, parcel.weight());
    return true;
  }

  private synchronized void release(Parcel parcel) {
    count(parcel.subscription().token(), -parcel.weight());
  }

  private void count(String token, long bytes) {
    held += bytes;
    heldByToken.merge(token, bytes, Long::sum);
    heldByToken.remove(token, 0L);
  }
}
