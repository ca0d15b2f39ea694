package io.amqprelay.ledger;

import static io.amqprelay.harness.JsonNodes.json;

import io.amqprelay.harness.Amqp;
import io.amqprelay.harness.Site;
import java.util.List;
import java.util.Map;

/**
 * The same events die in two queues, and a listener stores the dead letters in a database of its
 * own. The two copies of an event differ in nothing but {@code x-death}. The queues are quorum
 * queues that dead-letter at least once, so the broker loses none in a crash.
 */
final class DeadLetterQueues {
  private static final int EACH_TIME = 100;

  private final Site site;
  private final String events;
  private final String dead;
  private final List<String> queues;
  private int confirmed;

  DeadLetterQueues(Site site) {
    this.site = site;
    events = site.name("dying");
    dead = site.name("dead");
    queues = List.of(site.name("billing"), site.name("mail"));
    site.amqp()
        .onChannel(
            channel -> {
              channel.exchangeDeclare(events, "fanout", true);
              channel.queueDeclare(dead, true, false, false, QueueType.QUORUM.arguments());
              for (String queue : queues) {
                channel.queueDeclare(
                    queue,
                    true,
                    false,
                    false,
                    Map.of(
                        "x-queue-type",
                        "quorum",
                        "x-message-ttl",
                        0,
                        "x-overflow",
                        "reject-publish",
                        "x-dead-letter-strategy",
                        "at-least-once",
                        "x-dead-letter-exchange",
                        "",
                        "x-dead-letter-routing-key",
                        dead));
                channel.queueBind(queue, events, "");
              }
              return null;
            });
    site.editConfig(
        config -> {
          config.withArrayProperty("allowed-dbs").add(dead);
          config
              .withArrayProperty("listen")
              .add(
                  json(
                      "{id: '%1$s', queue: '%1$s', command: {db: '%1$s', 'dead-letters': true}}",
                      dead));
        });
  }

  String database() {
    return dead;
  }

  /** Each event counts once for each queue. */
  int died() {
    return queues.size() * confirmed;
  }

  /** Has some more events die. Call it between two faults. */
  void publish() {
    Phase.await(
        "the confirms of the events that die",
        () -> {
          site.amqp()
              .publish(
                  events,
                  EACH_TIME,
                  n ->
                      Amqp.Message.of("event", new LedgerMessage(dead, confirmed + n).body())
                          .withId("event-" + (confirmed + n)));
          return true;
        });
    confirmed += EACH_TIME;
  }

  /** Waits until each queue's dead letter of each event is stored, byte for byte. */
  void awaitStored() {
    Phase.await(
        "%s dead letters from two queues, with their bytes".formatted(2 * confirmed),
        () ->
            site.couch().count(dead) >= 2L * confirmed
                && site.couch().documents(dead).stream()
                        .filter(
                            it -> new LedgerMessage(dead, it.at("/body/n").asInt()).isBodyOf(it))
                        .map(
                            it ->
                                List.of(
                                    it.at("/properties/headers/x-death/0/queue"), it.at("/body/n")))
                        .distinct()
                        .count()
                    == 2L * confirmed);
  }
}
