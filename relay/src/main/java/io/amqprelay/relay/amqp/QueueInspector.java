package io.amqprelay.relay.amqp;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import com.rabbitmq.client.AMQP;
import com.rabbitmq.client.Command;
import io.amqprelay.client.concurrent.Deadline;
import java.time.Duration;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeoutException;

/**
 * Passive declarations that fail within seconds if the queue's node is down. The broker takes 90 to
 * 110 s to refuse any call on such a queue, so ask here before declaring, consuming or deleting.
 *
 * <p>An unanswered call stays open, and holds a channel but no thread. Until it ends, as it does
 * when the node returns, its queue fails at once. If it ends with an answer, the queue may just be
 * busy, and the next call waits longer. Thread-safe.
 */
public final class QueueInspector {
  private static final Duration TIMEOUT = Duration.ofMillis(2500);

  /** For a queue whose last answer came late. */
  private static final Duration SLOW_TIMEOUT = Duration.ofSeconds(30);

  /** A late queue gets this long after the connected node, which may be busy, has answered. */
  private static final Duration GRACE = Duration.ofMillis(500);

  private final AmqpConnection connection;
  private final Map<String, QueueUnavailableException> unanswered = new ConcurrentHashMap<>();
  private final Set<String> slow = ConcurrentHashMap.newKeySet();

  QueueInspector(AmqpConnection connection) {
    this.connection = connection;
  }

  /**
   * The queue's counts of messages and consumers.
   *
   * @throws QueueUnavailableException if it does not answer
   * @throws BrokerException if it is missing, among other causes
   */
  public AMQP.Queue.DeclareOk inspect(String queue) {
    try {
      return (AMQP.Queue.DeclareOk)
          requireNonNull(ask(Set.of(queue)).get(queue)).join().getMethod();
    } catch (CompletionException e) {
      if (e.getCause() instanceof QueueUnavailableException unavailable) {
        throw unavailable;
      }
      BrokerException failure = connection.failure(e);
      throw failure.code() == AMQP.NOT_FOUND && !failure.isMissing() ? unavailable(queue) : failure;
    }
  }

  /** Like {@link #inspect}, but empty if the queue certainly does not exist. */
  public Optional<AMQP.Queue.DeclareOk> find(String queue) {
    try {
      return Optional.of(inspect(queue));
    } catch (BrokerException e) {
      if (e.isMissing()) {
        return Optional.empty();
      }
      throw e;
    }
  }

  /** Asks about all at once, so that {@link #inspect} need not wait for each that is down. */
  public void inspectAhead(Collection<String> queues) {
    ask(queues);
  }

  /** Returns a call that has ended for each queue. */
  private Map<String, CompletableFuture<Command>> ask(Collection<String> queues) {
    Map<String, CompletableFuture<Command>> calls = new HashMap<>();
    queues.forEach(queue -> calls.put(queue, start(queue)));
    Map<String, QueueUnavailableException> late = new HashMap<>();
    Deadline timeout = Deadline.in(TIMEOUT);
    Deadline slowTimeout = Deadline.in(SLOW_TIMEOUT);
    List<String> prompt =
        queues.stream().filter(queue -> ends(requireNonNull(calls.get(queue)), timeout)).toList();
    prompt.forEach(slow::remove);
    calls.forEach(
        (queue, call) -> {
          if (!ends(call, slow.contains(queue) ? slowTimeout : timeout)) {
            late.put(queue, unavailable(queue));
          }
        });
    Deadline grace = Deadline.in(GRACE);
    calls.replaceAll(
        (queue, call) ->
            ends(call, grace) ? call : giveUp(queue, call, requireNonNull(late.get(queue))));
    return calls;
  }

  private CompletableFuture<Command> start(String queue) {
    QueueUnavailableException known = unanswered.get(queue);
    return known != null
        ? CompletableFuture.failedFuture(known)
        : connection.callAsync(new AMQP.Queue.Declare.Builder().queue(queue).passive().build());
  }

  /** Asks the connected node, and so fails differently if that is the one that is silent. */
  private QueueUnavailableException unavailable(String queue) {
    return new QueueUnavailableException(queue, QueueProbe.kind(connection, queue));
  }

  private CompletableFuture<Command> giveUp(
      String queue, CompletableFuture<Command> call, QueueUnavailableException failure) {
    unanswered.put(queue, failure);
    slow.remove(queue);
    var unused =
        call.thenRun(() -> slow.add(queue))
            .whenComplete((answered, refusal) -> unanswered.remove(queue, failure));
    return CompletableFuture.failedFuture(failure);
  }

  private boolean ends(CompletableFuture<Command> call, Deadline deadline) {
    try {
      call.get(deadline.millisLeft(), MILLISECONDS);
      return true;
    } catch (ExecutionException refused) {
      return true;
    } catch (TimeoutException e) {
      return false;
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw connection.failure(e);
    }
  }
}
