package io.amqprelay.e2e;

import static io.amqprelay.harness.JsonNodes.json;
import static io.amqprelay.harness.JsonNodes.texts;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.amqprelay.harness.Amqp.Message;
import io.amqprelay.harness.Cli;
import io.amqprelay.harness.Fixture;
import io.amqprelay.harness.JsonNodes;
import io.amqprelay.harness.Program;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class CommandLineIT {
  @RegisterExtension static final Fixture site = new Fixture();

  private final Cli cli = site.cli();

  @BeforeAll
  static void startRelay() {
    site.startRelay();
  }

  @Test
  void addsListsWatchesAndRemovesAListener() {
    var id = site.name("posts");

    var added =
        cli.run(
                "add",
                id,
                "--queue",
                id + "-q",
                "--exchange",
                id + ":direct",
                "--bind",
                "a",
                "--bind",
                "b")
            .ok();

    assertThat(added.out()).contains(id + "-q");
    assertThat(added.err().lines())
        .containsExactly(
            "amqp-relay: created the direct exchange " + id,
            "amqp-relay: created the queue " + id + "-q");
    site.amqp().onChannel(channel -> channel.exchangeDeclare(id, "direct", true));
    Stream.of("c", "a", "b").forEach(key -> site.amqp().publish(id, key, "hello"));
    await().until(() -> site.rpc().status(id).get("stored").intValue() == 2);
    assertThat(cli.run("list").ok().out()).containsPattern(id + " +" + id + "-q");
    assertThat(cli.run("list", "--json-output").json().get("listeners"))
        .isEqualTo(site.rpc().list());
    assertThat(cli.run("status").ok().out()).containsPattern(id + " .*running +2 ");
    var statuses = cli.run("status", "--json-output").json();
    assertThat(statuses).hasSize(1);
    assertThat(texts(statuses.at("/0/listeners"), "/id")).contains(id);
    assertThat(cli.run("remove", id, "--json-output").json())
        .isEqualTo(json("{id: '%s', removed: true}", id));
    assertThat(texts(site.rpc().list(), "/id")).doesNotContain(id);
  }

  @Test
  void anExchangeAloneIsListenedToInFull() {
    var exchange = site.name("everything");

    var added = cli.run("add", "--exchange", exchange, "--json-output").json();

    site.amqp().publish(exchange, "any.key", "hello");
    assertThat(site.awaitFeed("any.key", 1).get(0).get("listener")).isEqualTo(added.get("id"));
  }

  @Test
  void publishesAnArgumentOrTheStandardInput() {
    var exchange = site.listen("published");

    cli.run("publish", exchange, "josé", "{\"text\": \"café\"}").ok();
    cli.run("publish", exchange, "josé", "@alice hello").ok();
    cli.runWithInput(new byte[] {-1, 0}, "publish", exchange, "josé", "-").ok();

    var documents = site.awaitFeed("josé", 3);
    assertThat(documents)
        .map(document -> document.get("body"))
        .containsExactly(json("{text: 'café'}"), json("'@alice hello'"), json("'/wA='"));
    assertThat(texts(documents, "/properties/delivery_mode")).containsOnly("2");
  }

  @Test
  void printsAFeedsLastTenALineEach() {
    var exchange = site.listen("table");
    site.amqp()
        .publish(
            exchange, 12, n -> Message.of("user.alice", "post-" + n + "\nsecond line \033[2J"));
    site.awaitFeed("user.alice", 12);

    var out = cli.run("feed", "user.alice").ok().out();

    assertThat(out.lines().filter(line -> line.contains("post-")))
        .hasSize(10)
        .allSatisfy(line -> assertThat(line).contains("user.alice", "second line"));
    assertThat(out).contains("post-2", "post-11").doesNotContain("post-0", "\033");
  }

  @Test
  void pagesThroughAFeedWhoseMessagesShareASeq() {
    var documents = JsonNodes.MAPPER.createArrayNode();
    for (int n = 0; n < 5; n++) {
      documents.add(
          json("{_id: 'a+b/%1$d', feed: 'a \"b\"+&', seq: %2$d, body: {n: %1$d}}", n, n / 4));
    }
    site.couch().post(site.messageDb() + "/_bulk_docs", json("{docs: %s}", documents));
    var pages = new ArrayList<List<Integer>>();
    var args =
        new ArrayList<>(
            List.of(
                "feed", "a \"b\"+&", "--db", site.messageDb(), "--limit", "2", "--json-output"));

    for (int page = 0; page < 3; page++) {
      var result = cli.run(args.toArray(String[]::new)).json();
      pages.add(Numbered.in(result.get("messages").valueStream().toList()));
      assertThat(result.get("next").isNull()).isEqualTo(page == 2);
      args.removeIf(arg -> arg.startsWith("--before="));
      args.add("--before=" + result.get("next").asText());
    }

    assertThat(pages).containsExactly(List.of(4, 3), List.of(2, 1), List.of(0));
  }

  @Test
  void followsAFeedEvenWhereAWriteLandsBehindALaterOne() {
    var exchange = site.listen("followed");
    Numbered.publish(site, exchange, "live", 0, 3);
    site.awaitFeed("live", 3);

    try (var follower = cli.start("feed", "live", "--limit", "2", "--follow", "--json-output")) {
      awaitPrinted(follower, 1, 2);
      site.amqp().publish(exchange, "another", "left out");
      Numbered.publish(site, exchange, "live", 3, 4);
      awaitPrinted(follower, 1, 2, 3);
      site.couch().post(site.messageDb(), json("{feed: 'live', seq: 1, body: {n: 4}}"));
      awaitPrinted(follower, 1, 2, 3, 4);
    }
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "run", "add", "apply", "remove", "pause", "resume", "list", "status", "publish", "feed"
      })
  void helpShowsTheConnectionOptionsAndAnExampleButNoPassword(String subcommand) {
    var help = cli.run(subcommand, "--help").ok().out();

    assertThat(help)
        .contains("--couchdb", "--config-db", "--amqp")
        .containsPattern("(?is)example.*amqp-relay " + subcommand)
        .doesNotContain(site.servers().couchUrl(), site.servers().amqpUrl());
  }

  private static void awaitPrinted(Program follower, Integer... numbers) {
    await()
        .ignoreExceptions()
        .untilAsserted(
            () ->
                assertThat(Numbered.in(follower.out().lines().map(JsonNodes::parse).toList()))
                    .containsExactly(numbers));
  }
}
