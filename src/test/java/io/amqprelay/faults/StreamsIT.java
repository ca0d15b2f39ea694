package io.amqprelay.faults;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.node.TextNode;
import io.amqprelay.harness.Amqp.Message;
import io.amqprelay.harness.JsonNodes;
import io.amqprelay.harness.proxy.Answer;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

@Tag("slow")
class StreamsIT extends BehindProxies {
  private static final String STREAM = "{'x-queue-type': 'stream'}";

  @Test
  void aStreamGivenByNameAloneIsReadFromItsFirstOffset() {
    var stream = site.name("theirs");
    declare(stream, Map.of("x-queue-type", "stream"));
    site.amqp().publish("", 3, n -> Message.of(stream, "the same text"));
    startRelay();
    var posts = listen("posts", TextNode.valueOf(stream));
    posts.send(3);
    posts.awaitOnceInOrder();
    assertThat(posts.documents()).hasSize(6);
  }

  @Test
  void aRestartGoesOnFromTheSavedOffsetAndSkipsNothing() {
    var relay = startRelay();
    var posts = listenWithArguments("a+b/c d", STREAM);
    for (int restarts = 0; restarts < 2; restarts++) {
      posts.send(100);
      posts.awaitAll();
      relay.terminate().ok();
      posts.send(30);
      relay = startRelay();
      posts.awaitOnceInOrder();
      assertThat(posts.status().get("stored").asInt()).isEqualTo(30);
      assertThat(posts.status().get("repeated").asInt()).isZero();
    }
  }

  @Test
  void theOffsetIsNotSavedAheadOfTheMessages() {
    var relay = startRelay();
    var posts = listenWithArguments("posts", STREAM);
    posts.send(10);
    posts.awaitAll();
    try (var writes = answerWrites(UNAVAILABLE)) {
      posts.send(10);
      Logs.awaitRetries(writes::hits);
      relay.terminate().ok();
    }
    startRelay();
    posts.awaitOnceInOrder();
  }

  @Test
  void messagesStoredBeforeTheirOffsetWasSavedAreNotStoredAgain() {
    var relay = startRelay();
    var posts = listenWithArguments("posts", STREAM);
    try (var writes = answerWrites(new Answer.ReplyLost())) {
      posts.send(10);
      await().until(posts::stored, stored -> !stored.isEmpty());
      relay.kill();
    }
    startRelay();
    posts.awaitOnce();
    assertThat(posts.status().get("repeated").asInt()).isPositive();
  }

  @ParameterizedTest(name = "20 messages, then a new stream of {0}")
  @ValueSource(ints = {0, 5, 20, 50})
  void aStreamMadeAnewIsReadFromItsStart(int length) {
    var posts = streamMadeAnewAfter(20);
    posts.send(length);
    startRelay();
    posts.awaitAll();
    posts.send(30);
    posts.awaitOnceInOrder();
  }

  @Test
  void aShorterStreamMadeAnewHoldsNewMessagesEvenIfTheyReadLikeTheOld() {
    var posts = streamMadeAnewAfter(4);
    site.amqp().publish(posts.id, 2, Posts::numbered);
    startRelay();
    await().untilAsserted(() -> assertThat(posts.stored()).containsExactly(0, 1, 2, 3, 0, 1));
  }

  @Test
  void aGapLeftByRetentionIsReportedAndTheRestIsStored() throws InterruptedException {
    var first = startRelay();
    var posts =
        listenWithArguments(
            "posts",
            "{'x-queue-type': 'stream', 'x-max-length-bytes': 4000,"
                + " 'x-stream-max-segment-size-bytes': 1000}");
    posts.send(5);
    posts.awaitAll();
    first.terminate().ok();
    // RabbitMQ 4.2 can leave a stream unreadable if its segments roll over many times a second.
    for (int segments = 0; segments < 8; segments++) {
      posts.send(1, n -> Message.of("post", "{\"n\":" + n + " ".repeat(1200) + "}"));
      Thread.sleep(250);
    }
    int oldest = await("retention").until(() -> oldestNumberIn(posts.queue), number -> number > 5);

    var relay = startRelay();
    posts.awaitLast(RECOVERY);
    Logs.awaitMatch(relay, "WARN.*(gap|retention)");
    var stored = posts.stored();
    int resumed = stored.get(5);
    assertThat(resumed)
        .isGreaterThanOrEqualTo(oldest)
        .isLessThanOrEqualTo(oldestNumberIn(posts.queue));
    assertThat(stored)
        .isEqualTo(
            IntStream.concat(IntStream.range(0, 5), IntStream.range(resumed, 13)).boxed().toList());
  }

  /** Stores so many messages, stops the relay, and replaces the stream with an empty one. */
  private Posts streamMadeAnewAfter(int messages) {
    var relay = startRelay();
    var posts = listenWithArguments("posts", STREAM);
    posts.send(messages);
    posts.awaitAll();
    relay.terminate().ok();
    delete(posts.queue);
    declare(posts.queue, Map.of("x-queue-type", "stream"));
    site.amqp().onChannel(channel -> channel.queueBind(posts.queue, posts.id, "#"));
    return posts;
  }

  private int oldestNumberIn(String stream) {
    return site.amqp()
        .onChannel(
            channel -> {
              var body = new CompletableFuture<byte[]>();
              channel.basicQos(1);
              channel.basicConsume(
                  stream,
                  false,
                  Map.of("x-stream-offset", "first"),
                  (tag, delivery) -> body.complete(delivery.getBody()),
                  tag -> {});
              return JsonNodes.MAPPER.readTree(body.get(30, TimeUnit.SECONDS)).get("n").asInt();
            });
  }
}
