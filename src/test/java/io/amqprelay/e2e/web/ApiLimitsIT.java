package io.amqprelay.e2e.web;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.amqprelay.harness.Fixture;
import io.amqprelay.harness.Http;
import io.amqprelay.harness.StreamClients;
import io.amqprelay.harness.proxy.Fault;
import io.amqprelay.harness.proxy.TcpProxy;
import java.net.http.HttpRequest.BodyPublishers;
import java.net.http.HttpResponse;
import java.net.http.HttpResponse.BodyHandlers;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** The API through an outage, and at its limits. */
@Tag("slow")
class ApiLimitsIT {
  @RegisterExtension final Fixture site = new Fixture();

  @Test
  void anOutageIsNamedAndAStreamThatItCutResumesOnAnotherRelay() {
    var other = Http.start(site, site.cli());
    var posts = site.listen("posts");
    try (var couchdb = TcpProxy.to("127.0.0.1", site.servers().couchPort())) {
      var cli = site.cli().withEnv("COUCHDB_URL", site.servers().couchUrl(couchdb.port()));
      var http = Http.start(site, cli);
      String lastId;
      try (var live = new LiveClient(http, "/feeds/cut/live", null);
          Fault down = couchdb.refuse()) {
        await().until(() -> !live.isOpen());
        lastId = live.lastId();
        for (var path : List.of("/feeds", "/feeds/cut", "/feeds/cut/live", "/rejected")) {
          assertThat(http.get(path).error()).startsWith("503 CouchDB");
        }
        await().until(() -> !http.get("/status").json().get("problems").isEmpty());
      }
      SampleMessages.publish(site, posts, "cut", 0, 3);
      site.awaitFeed("cut", 3);

      try (var live = new LiveClient(other, "/feeds/cut/live", lastId)) {
        await().untilAsserted(() -> assertThat(live.numbers()).contains(0, 1, 2));
      }
    }
  }

  @Test
  void aStreamPastTheLimitIsRefusedUntilAClientLeaves() {
    var http = Http.start(site, site.cli());
    var path =
        IntStream.range(0, 1_000)
            .mapToObj(n -> "feed=" + n)
            .collect(joining("&", "/messages/live?", ""));
    try (var streams = new StreamClients(http)) {
      var all = Stream.generate(() -> streams.open(path, null)).limit(250).toList();
      await().until(() -> all.stream().allMatch(stream -> stream.status() != 0));

      assertThat(all).extracting(StreamClients.Client::status).containsOnly(200, 503);
      assertThat(http.get(path).error()).startsWith("503 this relay has no room");
      assertThat(http.get("/feeds/quiet").status()).isEqualTo(200);
    }
    await().untilAsserted(() -> new LiveClient(http, path, null).close());
  }

  @Test
  void manyReadersOfLargeMessagesFitTheHeap() {
    var http = Http.start(site, site.cli().withJvmFlags("-Xmx256m", "-XX:+ExitOnOutOfMemoryError"));
    // One character beyond Latin-1 doubles a string's size in memory.
    var body = "{\"text\": \"€" + "x".repeat(3_900_000) + "\"}";
    var ids =
        Stream.generate(() -> http.post("/publish/large", body).json().get("id").asText())
            .limit(3)
            .toList();
    site.awaitStored(3);

    for (var request :
        List.of(
            http.request("/feeds/large"),
            http.request("/events/list/large/2"),
            http.request("/events/list/large/1/2"),
            http.request("/events/replay/single/" + ids.get(0)).POST(BodyPublishers.noBody()),
            http.request("/events/replay/multiple/large?limit=1").POST(BodyPublishers.noBody()))) {
      var answers =
          Stream.generate(() -> Http.CLIENT.sendAsync(request.build(), BodyHandlers.discarding()))
              .limit(40)
              .toList();

      // On a slow machine the last in line have waited too long, and are told to try again.
      assertThat(answers)
          .as(request.build().toString())
          .map(CompletableFuture::join)
          .map(HttpResponse::statusCode)
          .contains(200)
          .isSubsetOf(200, 503);
    }
  }
}
