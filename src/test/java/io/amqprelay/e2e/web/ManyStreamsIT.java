package io.amqprelay.e2e.web;

import static java.util.stream.Collectors.toSet;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.amqprelay.harness.Amqp.Message;
import io.amqprelay.harness.Cli;
import io.amqprelay.harness.Fixture;
import io.amqprelay.harness.Http;
import io.amqprelay.harness.Ports;
import io.amqprelay.harness.Program;
import io.amqprelay.harness.StreamClients;
import io.amqprelay.harness.StreamClients.Client;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.function.IntFunction;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Live streams at their limits, in a heap of 256 MiB. */
@Tag("slow")
class ManyStreamsIT {
  private static final int STREAMS = 5_000;
  private static final Duration LONG = Duration.ofMinutes(2);

  @RegisterExtension final Fixture site = new Fixture();
  private final Http http = new Http(Ports.free(), Http.KEY);
  private final Cli cli = site.cli().withJvmFlags("-Xmx256m", "-XX:+ExitOnOutOfMemoryError");

  @Test
  void fiveThousandStreamsMissNothingThroughAKillOfTheirRelay() {
    var relay = launch();
    var posts = site.listen("posts");
    long heapBefore = liveHeap(relay);
    List<Client> before;
    try (var streams = new StreamClients(http)) {
      before = openAll(streams, n -> null);
      assertThat(metric("jvm_threads_live_threads")).isLessThan(400);
      long used = liveHeap(relay) - heapBefore;
      assertThat(used / STREAMS)
          .as("a stream's bytes, as LiveStreams counts them")
          .isLessThan(10_000);

      publishRound(posts, 0);
      awaitRound(before, 0);
      publishRound(posts, 1);
      relay.kill();
      await().until(() -> before.stream().allMatch(Client::hasEnded));
    }
    assertThat(before.stream().map(Client::lastId).collect(toSet())).hasSizeLessThan(10);

    publishRound(posts, 2);
    launch();
    try (var streams = new StreamClients(http)) {
      var after = openAll(streams, n -> before.get(n).lastId());
      publishRound(posts, 3);
      awaitRound(after, 3);
      publishRound(posts, 4);
      awaitRound(after, 4);

      await()
          .untilAsserted(
              () -> {
                for (int n = 0; n < STREAMS; n++) {
                  var numbers = before.get(n).numbers();
                  numbers.or(after.get(n).numbers());
                  assertThat(numbers.stream().toArray())
                      .containsExactly(IntStream.iterate(n, i -> i + STREAMS).limit(5).toArray());
                }
              });
    }
    await().until(() -> metric("amqp_relay_live_streams") == 0);
  }

  @Test
  void aClientThatStopsReadingIsCutAndDelaysNoOther() {
    launch();
    var posts = site.listen("posts");
    var pad = new byte[150_000];
    new Random(1).nextBytes(pad);
    var rest = ",\"pad\":\"" + Base64.getEncoder().encodeToString(pad) + "\"}";
    try (var streams = new StreamClients(http)) {
      streams.openStalled("/feeds/large/live");
      var reading = streams.open("/feeds/large/live", null);
      await().until(() -> reading.lastId() != null && metric("amqp_relay_live_streams") == 2);

      site.amqp().publish(posts, 100, n -> Message.of("large", "{\"n\":" + n + rest));

      await().until(() -> reading.numbers().cardinality() == 100);
      await().until(() -> metric("amqp_relay_live_streams") == 1);
      assertThat(metric("amqp_relay_live_streams_cut_total")).isEqualTo(1);
      assertThat(reading.hasEnded()).isFalse();
    }
  }

  private Program launch() {
    var relay = http.launch(site, cli);
    http.awaitReady();
    return relay;
  }

  private static List<Client> openAll(StreamClients streams, IntFunction<String> lastIds) {
    var all =
        IntStream.range(0, STREAMS)
            .mapToObj(n -> streams.open("/feeds/user." + n + "/live", lastIds.apply(n)))
            .toList();
    await().atMost(LONG).until(() -> all.stream().allMatch(client -> client.status() != 0));
    assertThat(all).extracting(Client::status).containsOnly(200);
    await().until(() -> all.stream().allMatch(client -> client.lastId() != null));
    return all;
  }

  /** One message for each stream. */
  private void publishRound(String posts, int round) {
    site.amqp()
        .publish(
            posts, STREAMS, n -> Message.of("user." + n, "{\"n\":" + (round * STREAMS + n) + "}"));
  }

  private static void awaitRound(List<Client> all, int round) {
    await()
        .atMost(LONG)
        .until(
            () ->
                IntStream.range(0, STREAMS)
                    .allMatch(n -> all.get(n).numbers().get(round * STREAMS + n)));
  }

  private double metric(String name) {
    var line = Pattern.compile("(?m)^" + name + " (.*)").matcher(http.get("/metrics").text());
    return Double.parseDouble(line.results().findFirst().orElseThrow().group(1));
  }

  private static long liveHeap(Program relay) {
    var total = Pattern.compile("Total +\\d+ +(\\d+)").matcher(histogram(relay));
    return Long.parseLong(total.results().findFirst().orElseThrow().group(1));
  }

  private static String histogram(Program relay) {
    var jcmd = Path.of(System.getProperty("java.home"), "bin", "jcmd").toString();
    return Program.run(List.of(jcmd, String.valueOf(relay.pid()), "GC.class_histogram"), Map.of())
        .ok()
        .out();
  }
}
