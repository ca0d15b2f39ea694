package io.amqprelay.ledger;

import static io.amqprelay.harness.JsonNodes.json;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import com.fasterxml.jackson.databind.JsonNode;
import com.rabbitmq.client.ShutdownSignalException;
import io.amqprelay.harness.Amqp;
import io.amqprelay.harness.Rpc;
import io.amqprelay.harness.Site;
import io.amqprelay.harness.Unchecked;
import io.amqprelay.ledger.ListenerHistory.State;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.FutureTask;
import java.util.function.Consumer;

/**
 * Adds and removes listeners by JSON-RPC, on a thread of its own and whatever the faults, and
 * publishes through the exchanges of the added ones. The relay names their queues, so it also
 * drains and deletes them.
 */
final class ListenerChanges implements AutoCloseable {
  private static final int MOST_LISTENERS = 4;
  private static final int MESSAGES_A_TURN = 10;
  private static final Duration PAUSE = Duration.ofSeconds(3);
  private static final Duration TIMEOUT = Duration.ofSeconds(10);

  private final Site site;
  private final Amqp amqp;
  private final ListenerHistory listeners;
  private final Map<String, QueueHistory> histories;
  private final Consumer<String> breach;
  private final Random random;
  private final CountDownLatch stopped = new CountDownLatch(1);
  private final FutureTask<Void> task = new FutureTask<>(this::run);
  private final Thread thread = new Thread(task, "listener-changes");
  private int next;

  /** It puts each added listener's messages into {@code histories}, under the listener's id. */
  ListenerChanges(
      Site site,
      ListenerHistory listeners,
      Map<String, QueueHistory> histories,
      long seed,
      Consumer<String> breach) {
    this.site = site;
    this.amqp = site.servers().newAmqpClient();
    this.listeners = listeners;
    this.histories = histories;
    this.breach = breach;
    this.random = new Random(seed);
    thread.setDaemon(true);
  }

  void start() {
    thread.start();
  }

  /** Ends the changes, and throws whatever ended them early. */
  void stop() {
    stopped.countDown();
    if (thread.getState() != Thread.State.NEW) {
      Unchecked.run(task::get);
    }
  }

  /** Publishes to a listener's exchange, and says whether the broker confirmed it. */
  boolean publishTo(String id) {
    QueueHistory history = histories.get(id);
    return attempt(
            channel -> {
              channel.confirmSelect();
              int first = history.published();
              for (int i = 0; i < MESSAGES_A_TURN; i++) {
                var message = new LedgerMessage(id, history.publish());
                channel.basicPublish(id, id, message.properties(), message.body().getBytes(UTF_8));
              }
              channel.waitForConfirmsOrDie(TIMEOUT.toMillis());
              for (int n = first; n < history.published(); n++) {
                history.confirm(n);
              }
              return true;
            })
        .isPresent();
  }

  /** The listeners that this class added, and has not begun to remove. */
  List<String> added() {
    return listeners.in(State.ADDED).stream()
        .filter(id -> id.startsWith(site.name("added")))
        .toList();
  }

  private Void run() throws InterruptedException {
    do {
      List<String> added = added();
      List<String> inDoubt = listeners.in(State.ADD_IN_DOUBT, State.REMOVE_IN_DOUBT);
      if (!inDoubt.isEmpty()) {
        remove(inDoubt.get(0));
      } else if (added.size() >= MOST_LISTENERS) {
        remove(added.get(random.nextInt(added.size())));
      } else {
        add(site.name("added-" + next++));
      }
      for (String id : added()) {
        if (!publishTo(id)) {
          break;
        }
      }
    } while (!stopped.await(PAUSE.toMillis(), MILLISECONDS));
    return null;
  }

  private void add(String id) {
    JsonNode spec = Site.spec(id).set("queue", json("{arguments: {'x-queue-type': 'quorum'}}"));
    histories.put(id, new QueueHistory(id, QueueType.QUORUM));
    call("add", spec)
        .ifPresentOrElse(
            result -> listeners.added(id, result.get("queue").asText()),
            () -> listeners.addInDoubt(id));
  }

  private void remove(String id) {
    call("remove", json("{id: '%s'}", id))
        .ifPresentOrElse(
            result -> listeners.removed(id, result.get("removed").asBoolean()).ifPresent(breach),
            () -> listeners.removeInDoubt(id));
  }

  /** The method's result; empty after an error, or with no reply in time. */
  private Optional<JsonNode> call(String method, JsonNode params) {
    String request = Rpc.request(method, params).toString();
    try {
      return new Rpc(amqp, site.commandExchange())
          .replies(request, 1, TIMEOUT).stream().findFirst().map(reply -> reply.get("result"));
    } catch (IllegalStateException | ShutdownSignalException brokerIsDown) {
      return Optional.empty();
    }
  }

  private <T> Optional<T> attempt(Amqp.ChannelCall<T> call) {
    try {
      return Optional.of(amqp.onChannel(call));
    } catch (IllegalStateException | ShutdownSignalException brokerIsDown) {
      return Optional.empty();
    }
  }

  @Override
  public void close() {
    stopped.countDown();
    amqp.close();
  }
}
