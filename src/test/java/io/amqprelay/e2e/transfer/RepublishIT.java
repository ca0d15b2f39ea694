package io.amqprelay.e2e.transfer;

import static io.amqprelay.harness.JsonNodes.json;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.node.ObjectNode;
import com.rabbitmq.client.GetResponse;
import io.amqprelay.harness.Amqp;
import io.amqprelay.harness.Fixture;
import io.amqprelay.harness.Http;
import io.amqprelay.harness.JsonNodes;
import io.amqprelay.harness.Result;
import java.time.Duration;
import java.time.Instant;
import java.util.Date;
import java.util.List;
import java.util.Map;
import java.util.function.IntFunction;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class RepublishIT {
  @RegisterExtension static final Fixture site = new Fixture();

  private static Http http;
  private static String posts;

  @BeforeAll
  static void startRelay() {
    http = Http.start(site, site.cli());
    posts = site.listen("posts");
  }

  @Test
  void aDeadLetterGoesBackToTheQueueThatItDiedInUnderItsFirstKey() {
    var work =
        Queues.declare(
            site,
            "work",
            Map.of("x-dead-letter-exchange", posts, "x-dead-letter-routing-key", "dead"));
    site.amqp().onChannel(it -> it.queueBind(work, "amq.direct", site.name("job")));
    site.amqp().publish("amq.direct", site.name("job"), "do it");
    site.amqp()
        .onChannel(
            channel -> {
              channel.basicReject(
                  channel.basicGet(work, false).getEnvelope().getDeliveryTag(), false);
              return null;
            });
    site.awaitFeed("dead", 1);

    var dry = republish("dead", "--to-origin", "--dry-run").ok();
    republish("dead", "--to-origin").ok();

    assertThat(dry.out()).containsPattern("1 +the queue " + work);
    var copies = Queues.takeAll(site, work);
    assertThat(bodies(copies)).containsExactly("do it");
    assertThat(copies.get(0).getEnvelope().getRoutingKey()).isEqualTo(site.name("job"));
    assertThat(site.amqp().exchangeExists(copies.get(0).getEnvelope().getExchange())).isFalse();
  }

  @Test
  void aMessageThatWaitedInADelayQueueIsNotPutBackThere() {
    var delay =
        Queues.declare(
            site,
            "delay",
            Map.of(
                "x-message-ttl",
                0,
                "x-dead-letter-exchange",
                posts,
                "x-dead-letter-routing-key",
                "delayed"));
    site.amqp().publish("", delay, "later");
    site.awaitFeed("delayed", 1);
    var work = Queues.declare(site, "after-delay", Map.of());
    site.amqp().onChannel(it -> it.queueBind(work, posts, "delayed"));

    var copies = originsOf("delayed", work);

    assertThat(bodies(copies)).containsExactly("later");
    assertThat(copies.get(0).getEnvelope().getExchange()).isEqualTo(posts);
  }

  @Test
  void aFrameworksFailureGoesToWhereItFailedWithoutTheFailuresHeaders() {
    var work = Queues.declare(site, "spring", Map.of());
    site.amqp().onChannel(it -> it.queueBind(work, "amq.direct", work));
    var failed =
        Amqp.PERSISTENT
            .builder()
            .headers(
                Map.of(
                    "x-original-exchange",
                    "amq.direct",
                    "x-original-routingKey",
                    work,
                    "x-exception-message",
                    "no",
                    "shop",
                    "north"))
            .build();
    site.amqp().publish(posts, new Amqp.Message("error.job", failed, "job".getBytes(UTF_8)));
    site.awaitFeed("error.job", 1);

    var copies = originsOf("error.job", work);

    assertThat(bodies(copies)).containsExactly("job");
    assertThat(copies.get(0).getProps().getHeaders())
        .containsOnlyKeys("shop", "x-relay-republished-id", "x-relay-republished-run");
  }

  @Test
  @Tag("slow")
  void aFirehoseCopyIsUnwrapped() {
    var work = Queues.declare(site, "traced", Map.of());
    site.amqp().onChannel(it -> it.exchangeDeclare(work, "topic", true));
    site.amqp().onChannel(it -> it.queueBind(work, work, "#"));
    site.rpc()
        .add(
            json(
                "{id: '%1$s', binding: [{exchange: 'amq.rabbitmq.trace', routing_key: 'publish.%1$s'}], command: {feed: 'traced'}}",
                work));
    var properties =
        Amqp.PERSISTENT
            .builder()
            .contentType("application/json")
            .messageId("m")
            .priority(3)
            .timestamp(Date.from(Instant.ofEpochSecond(1_700_000_000)))
            .headers(Map.of("n", 7L))
            .build();
    site.servers().rabbitmqctl("trace_on");
    try {
      site.amqp()
          .publish(
              work, new Amqp.Message("order.placed", properties, "{\"a\": 1.0}".getBytes(UTF_8)));
      site.awaitFeed("traced", 1);
    } finally {
      site.servers().rabbitmqctl("trace_off");
    }

    var both = originsOf("traced", work);

    assertThat(bodies(both)).containsExactly("{\"a\": 1.0}", "{\"a\": 1.0}");
    var copy = both.get(1);
    assertThat(copy.getEnvelope().getRoutingKey()).isEqualTo("order.placed");
    assertThat(copy.getProps().getHeaders()).containsEntry("n", 7L);
    assertThat(copy.getProps().builder().headers(properties.getHeaders()).build())
        .isEqualTo(properties);
  }

  /** Republishes a feed to its origins by the route, and takes what a queue then holds. */
  private static List<GetResponse> originsOf(String feed, String queue) {
    assertThat(
            http.post("/messages/republish?to_origin=true&feed=" + feed, "")
                .json()
                .get("sent")
                .asInt())
        .isOne();
    return Queues.takeAll(site, queue);
  }

  @Test
  void aStoppedRunGoesOnFromItsCursorToTheEndThatItStartedWith() {
    store("stop", 50);
    var queue = Queues.declare(site, "stop", Map.of());
    Result stopped;
    try (var slow =
        site.cli().start("republish", "--feed=stop", "--to-queue", queue, "--rate=0.01")) {
      await().atMost(Duration.ofSeconds(90)).until(() -> site.amqp().depth(queue) > 0);
      stopped = slow.terminate();
    }
    assertThat(stopped.err()).contains("republished 1 message\n");
    site.amqp().publish(posts, "stop", "later");
    site.awaitFeed("stop", 51);

    // By now this leaves out every message, as a "2h" does with some.
    republish("stop", "--to-queue", queue, "--since=0s", "--resume", cursor(stopped)).ok();

    assertThat(bodies(Queues.takeAll(site, queue))).isEqualTo(numbers(0, 50));
  }

  @Test
  void anUnroutableMessageIsNamedAndTheOthersAreSent() {
    site.amqp().publish(posts, 3, n -> Amqp.Message.of("route." + n, "" + n));
    var unroutable = site.awaitFeed("route.1", 1).get(0);
    site.awaitFeed("route.0", 1);
    site.awaitFeed("route.2", 1);
    var queue = Queues.declare(site, "route", Map.of());
    site.amqp().onChannel(it -> it.exchangeDeclare(queue, "direct"));
    Stream.of("route.0", "route.2")
        .forEach(key -> site.amqp().onChannel(it -> it.queueBind(queue, queue, key)));

    var failed = republish("route.*", "--to-exchange", queue);
    assertThat(failed.exit()).isEqualTo(1);
    assertThat(failed.err())
        .contains(
            "republished 2 messages\n",
            "skipped 1 message\n",
            "skipped message " + unroutable.get("_id").asText())
        .contains("no queue is bound to the exchange " + queue + " for the key route.1");
    assertThat(bodies(Queues.takeAll(site, queue))).containsExactly("0", "2");
  }

  @Test
  @Tag("rabbitmq-4") // Earlier brokers take a message of 18 MiB.
  void noSingleMessageHangsOrEndsIt() {
    var queue = Queues.declare(site, "odd-ones", Map.of());
    List<String> odd =
        List.of(
            "properties: {headers: {big: '" + "h".repeat(140_000) + "'}}",
            "properties: {user_id: 'alice'}",
            "properties: {expiration: 'soon'}",
            "properties: {headers: {CC: 'no list'}}",
            "properties: {headers: {h: 'x'}}, header_types: {h: 'int8'}",
            "routing_key: '" + "k".repeat(256) + "'",
            "exchange: '" + site.name("gone") + "'",
            "format: 'attachment', _attachments: {body: {data: '" + "A".repeat(24 << 20) + "'}}");
    for (int n = 0; n <= 2 * odd.size(); n++) {
      var document =
          (ObjectNode)
              json(
                  "{_id: 'single%s', v: 2, feed: 'single', seq: %1$s, exchange: '', routing_key: '%s', format: 'text', body: '%s'}",
                  n, queue, n / 2);
      site.couch()
          .post(
              site.messageDb(),
              n % 2 == 0 ? document : document.setAll((ObjectNode) json("{%s}", odd.get(n / 2))));
    }

    var result = republish("single", "--to-origin");

    assertThat(result.exit()).isEqualTo(1);
    assertThat(result.err())
        .contains("republished 9 messages\n", "skipped 8 messages\n", "frame_max");
    IntStream.range(0, odd.size())
        .forEach(
            n -> assertThat(result.err()).contains("skipped message single" + (2 * n + 1) + ":"));
    assertThat(bodies(Queues.takeAll(site, queue))).isEqualTo(numbers(0, 9));
  }

  @Test
  void messagesWhoseBytesCannotBeHadAreSentAsTheirValuesAndCounted() {
    site.amqp().publish(posts, 2, n -> Amqp.Message.of("value", "{\"total\": 19.90}"));
    var stored = site.awaitFeed("value", 2);
    site.couch()
        .edit(
            site.messageDb(),
            stored.get(0).get("_id").asText(),
            it -> it.withObjectProperty("body").put("total", 25));
    site.couch()
        .post(
            site.messageDb(),
            json("{v: 1, feed: 'value', seq: 1, routing_key: 'k', format: 'json', body: [1]}"));
    var queue = Queues.declare(site, "value", Map.of());

    var result = republish("value", "--to-queue", queue).ok();

    assertThat(result.err()).contains("2 messages had only the stored value");
    assertThat(bodies(Queues.takeAll(site, queue)))
        .containsExactly("[1]", "{\"total\":25}", "{\"total\": 19.90}");
  }

  /** The last message is from a clock that is ahead, so each copy is stored before that end. */
  @Test
  @Tag("slow")
  void aListenerThatStoresTheCopiesMakesNoLoop() {
    store("loop", 2_500);
    var ahead = ((ObjectNode) site.awaitFeed("loop", 1).get(0)).put("_id", "ahead");
    ahead.put("seq", Instant.now().plusSeconds(3_600).toEpochMilli() * 1_000).remove("_rev");
    site.couch().post(site.messageDb(), ahead);

    var result = republish("loop", "--to-origin", "--rate=500").ok();

    assertThat(result.err()).isEqualTo("amqp-relay: republished 2,501 messages\n");
    assertThat(site.awaitFeed("loop", 2 * 2_501)).hasSize(2 * 2_501);
  }

  @Test
  @Tag("slow")
  void aFullQueueFailsItAtTheFirstMessageThatItRefuses() {
    store("full", 5);
    var queue =
        Queues.declare(site, "full", Map.of("x-max-length", 2, "x-overflow", "reject-publish"));

    var failed = republish("full", "--to-queue", queue);

    assertThat(failed.exit()).isEqualTo(1);
    assertThat(failed.err())
        .contains("republished 2 messages\n", "a queue that is full", "--resume");
  }

  @Test
  @Tag("slow")
  void whatCannotBeSentAsItWasIsNamed() {
    IntFunction<ObjectNode> document =
        n ->
            (ObjectNode)
                json("{_id: 'odd%s', feed: 'odd', seq: %1$s, routing_key: 'k', format: 'none'}", n);
    site.couch().post(site.messageDb(), document.apply(1));
    var foreign = document.apply(2).put("format", "text").put("body", "hello");
    foreign.putObject("properties").put("user_id", "alice");
    site.couch().post(site.messageDb(), foreign);
    var queue = Queues.declare(site, "odd", Map.of());

    var refused = republish("odd", "--to-queue", queue);
    var without = republish("odd", "--to-queue", queue, "--without-user-id");

    assertThat(refused.err()).contains("republished 0 messages", "user_id property set to 'alice'");
    assertThat(without.err()).contains("skipped message odd1: its body was not stored");
    assertThat(List.of(refused.exit(), without.exit())).containsOnly(1);
    assertThat(bodies(Queues.takeAll(site, queue))).containsExactly("hello");
    assertThat(republish("odd", "--to-queue", site.name("typo"), "--dry-run").err())
        .contains("no queue");
    assertThat(republish("odd").err()).contains("give one of --to-queue");
    assertThat(republish("odd", "--to-origin", "--rate=0").exit()).isEqualTo(2);
    assertThat(republish("odd", "--to-origin", "--resume=x").err()).contains("--resume: must be");
  }

  private static void store(String feed, int count) {
    site.amqp().publish(posts, count, n -> Amqp.Message.of(feed, "" + n));
    assertThat(JsonNodes.texts(site.awaitFeed(feed, count), "/body")).isEqualTo(numbers(0, count));
  }

  private static Result republish(String pattern, String... options) {
    return site.cli()
        .run(
            Stream.concat(Stream.of("republish", "--match", pattern), Stream.of(options))
                .toArray(String[]::new));
  }

  private static String cursor(Result stopped) {
    return Pattern.compile("--resume (\\S+)")
        .matcher(stopped.err())
        .results()
        .findFirst()
        .orElseThrow()
        .group(1);
  }

  private static List<String> bodies(List<GetResponse> copies) {
    return copies.stream().map(it -> new String(it.getBody(), UTF_8)).toList();
  }

  private static List<String> numbers(int from, int until) {
    return IntStream.range(from, until).mapToObj(String::valueOf).toList();
  }
}
