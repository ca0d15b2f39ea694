package io.amqprelay.faults;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import io.amqprelay.harness.Amqp.Message;
import io.amqprelay.harness.PlainCouchClient;
import io.amqprelay.harness.Rpc;
import io.amqprelay.harness.Site;
import java.time.Duration;
import java.util.Comparator;
import java.util.List;
import java.util.Set;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import org.awaitility.core.ConditionFactory;

/** Numbered messages for one listener: sends them, and checks what CouchDB holds of them. */
final class Posts {
  private static final Duration TIMEOUT = Duration.ofSeconds(90);

  final String id;
  final String queue;
  private final Rpc rpc;
  private final PlainCouchClient couch;
  private final String db;
  private int sent;

  /** For a listener that takes all that is published to the exchange called {@code id}. */
  Posts(Rpc rpc, PlainCouchClient couch, String db, String id, String queue) {
    this.rpc = rpc;
    this.couch = couch;
    this.db = db;
    this.id = id;
    this.queue = queue;
  }

  static Posts listen(Site site, JsonNode spec) {
    return listen(site.rpc(), site.couch(), site.messageDb(), spec);
  }

  static Posts listen(Rpc rpc, PlainCouchClient couch, String db, JsonNode spec) {
    var added = rpc.add(spec);
    return new Posts(rpc, couch, db, added.get("id").asText(), added.get("queue").asText());
  }

  static Message numbered(int n) {
    return Message.of("post", "{\"n\":" + n + "}");
  }

  /** Sends messages without a {@code message_id}, so that any repeat shows. */
  void send(int count) {
    send(count, Posts::numbered);
  }

  void sendWithIds(int count) {
    send(count, n -> numbered(n).withId("post " + n));
  }

  /** Sends the next numbers. Each message must be a JSON object with its number under "n". */
  void send(int count, IntFunction<Message> message) {
    int first = sent;
    rpc.amqp().publish(id, count, n -> message.apply(first + n));
    sent += count;
  }

  /** Sends a message that has no number, and that the checks below pass over. */
  void sendAlso(Message message) {
    rpc.amqp().publish(id, message);
  }

  JsonNode status() {
    return rpc.status(id);
  }

  /** This listener's documents, in the order of their feed. */
  List<JsonNode> documents() {
    if (!couch.exists(PlainCouchClient.escape(db))) {
      return List.of();
    }
    return couch.documents(db).stream()
        .filter(document -> document.path("listener").asText().equals(id))
        .sorted(Comparator.comparingLong(document -> document.get("seq").asLong()))
        .toList();
  }

  /** The numbers that are stored, in the order of their feed. */
  List<Integer> stored() {
    return documents().stream()
        .map(document -> document.at("/body/n"))
        .filter(JsonNode::isInt)
        .map(JsonNode::asInt)
        .toList();
  }

  /** Waits until the queue has this many messages ready, held by no consumer. */
  void awaitQueued(int count) {
    await("messages in " + queue).until(() -> rpc.amqp().depth(queue), n -> n == count);
  }

  void awaitConsumers(int count) {
    await("consumers of " + queue)
        .atMost(TIMEOUT)
        .ignoreExceptions()
        .until(() -> rpc.amqp().consumers(queue), n -> n == count);
  }

  /** Waits until CouchDB has the last message sent. */
  void awaitLast(Duration limit) {
    awaitReading("the last message of " + queue, limit).until(() -> stored().contains(sent - 1));
  }

  void awaitOnceInOrder() {
    assertThat(awaitAll()).isEqualTo(all());
  }

  void awaitOnce() {
    assertThat(awaitAll().stream().sorted().toList()).isEqualTo(all());
  }

  /** Waits until every message is stored and no repeat can follow, and returns what is stored. */
  List<Integer> awaitAll() {
    awaitReading("missing messages", TIMEOUT).until(this::missing, List::isEmpty);
    awaitIdle();
    return stored();
  }

  /** Waits until the listener has no error and has acked all that it was sent. */
  void awaitIdle() {
    await("an idle listener")
        .atMost(TIMEOUT)
        .ignoreExceptions()
        .until(
            () -> rpc.statuses(1, Duration.ofSeconds(2)).get(0).get("listeners"),
            listeners -> listeners.valueStream().anyMatch(this::isIdle));
  }

  private boolean isIdle(JsonNode listener) {
    return listener.get("id").asText().equals(id)
        && listener.get("state").asText().equals("running")
        && listener.get("backlog").asInt(-1) == 0;
  }

  private List<Integer> missing() {
    var stored = Set.copyOf(stored());
    return all().stream().filter(n -> !stored.contains(n)).limit(20).toList();
  }

  private List<Integer> all() {
    return IntStream.range(0, sent).boxed().toList();
  }

  /** CouchDB answers 500 for a moment while a database is being made. */
  private static ConditionFactory awaitReading(String what, Duration limit) {
    return await(what).atMost(limit).pollInterval(Duration.ofMillis(300)).ignoreExceptions();
  }
}
