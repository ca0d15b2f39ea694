package io.amqprelay.e2e;

import static io.amqprelay.harness.JsonNodes.json;
import static io.amqprelay.harness.JsonNodes.texts;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.google.errorprone.annotations.FormatMethod;
import io.amqprelay.harness.Fixture;
import io.amqprelay.harness.Ports;
import io.amqprelay.harness.Result;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** {@code config}, and {@code apply} of a whole config. */
class ConfigCommandIT {
  @RegisterExtension final Fixture site = new Fixture();

  @Test
  @Tag("slow")
  void aConfigIsWrittenAndRestoredBeforeAnyRelayHasRun() {
    var id = site.name("posts");
    var keep = "retention." + site.messageDb() + ".keep";
    var noBroker = site.cli().withEnv("AMQP_URL", site.servers().amqpUrl(Ports.free()));
    site.couch().delete(site.configDb());

    assertThat(noBroker.run("config").ok().json().get("listen")).isEmpty();
    assertThat(site.couch().exists(site.configDb())).isFalse();
    assertThat(
            apply(whole("listen: [{id: %1$s, exchange: %1$s, binding: {exchange: %1$s}}]", id))
                .ok()
                .out())
        .containsPattern(id + " +added");

    var minutes = noBroker.run("config", "set", keep, "6m");
    assertThat(minutes.exit()).isEqualTo(2);
    assertThat(minutes.err()).contains("6 minutes", "--yes");
    assertThat(site.config().has("retention")).isFalse();
    assertThat(noBroker.run("config", "set", keep, "90d").ok().out()).contains("for 90 days");

    site.editConfig(config -> config.set("paused", json("{'%s': true}", id)));
    var backup = noBroker.run("config").ok();
    site.couch().delete(site.configDb());
    apply(backup.out()).ok();
    assertThat(noBroker.run("config").ok().json()).isEqualTo(backup.json());

    site.startRelay();
    assertThat(site.rpc().status(id).get("state").asText()).isEqualTo("paused");
    assertThat(site.rpc().status().get("problems")).isEmpty();
  }

  @Test
  void whatHidesStoredMessagesNeedsYes() {
    site.couch().createDb(site.messageDb());
    site.couch()
        .put(
            site.messageDb() + "/old",
            json(
                "{'_id': 'old', 'seq': 1600000000000000, 'received': '2020-09-13T12:26:40Z', 'feed': ['f']}"));
    var keep = "retention." + site.messageDb() + ".keep";
    var before = site.config();

    assertRefused(config("set", keep, "90d"), "older than 90 days will be hidden");
    assertRefused(config("unset", "message-db"), "will be hidden");
    assertRefused(config("set", "retension", "{}"), "the key retension is unknown");
    assertRefused(config("set", "feed-view", "off", "--yes"), "must be warm or lazy");
    assertThat(site.config()).isEqualTo(before);

    config("set", keep, "36500d").ok();
    assertRefused(config("set", keep, "30d"), "dropped after 30 days");
    config("set", keep, "30d", "--yes").ok();
    assertThat(site.config().at("/" + keep.replace('.', '/')).asText()).isEqualTo("30d");
  }

  @Test
  void aRunningRelayTakesAWholeConfigAndAMistakeIsCorrected() {
    site.startRelay();
    var first = site.listen("first");
    var id = site.name("audit");
    var audit =
        "allowed-dbs: [%1$s]\nlisten: [{id: %1$s, exchange: %1$s, binding: {exchange: %1$s}, command: {db: %1$s}}]";

    var before = site.config();
    assertThat(
            apply(whole("feed-view: lazy\nlisten: [{id: x, binding: {exchange: %s}}]", id)).err())
        .contains("does not exist");
    apply(whole(audit, id), "--dry-run").ok();
    assertThat(site.config()).isEqualTo(before);

    var applied = apply(whole(audit, id), "--json-output").ok().json();
    assertThat(texts(applied.get("settings"), "/key")).containsExactly("allowed-dbs");
    site.amqp().publish(id, "feed", "hello");
    await().until(() -> site.couch().count(id) == 1);
    assertThat(texts(site.rpc().list(), "/id")).containsExactly(first, id);

    site.editConfig(config -> config.retain("_id", "_rev").put("feed-view", "lazy"));
    await().until(() -> !site.rpc().status().get("config-valid").asBoolean());
    assertThat(site.cli().run("status").ok().out()).contains("listen: is missing");
    assertThat(config().exit()).isEqualTo(1);
    assertRefused(config("set", "queue-type", "quorum"), "config restore");
    config("restore").ok();
    await().until(() -> site.rpc().status().get("config-valid").asBoolean());

    assertRefused(apply(whole("listen: []"), "--prune"), "will be hidden");
    assertThat(texts(site.rpc().list(), "/id")).containsExactly(first, id);
    apply(whole("listen: []"), "--prune", "--yes").ok();
    assertThat(site.rpc().list()).isEmpty();
    assertThat(site.config().has("allowed-dbs")).isFalse();
  }

  @FormatMethod
  private String whole(String rest, Object... args) {
    return "command-exchange: %s\nevent-exchange: %s\nmessage-db: %s\n"
            .formatted(site.commandExchange(), site.eventExchange(), site.messageDb())
        + rest.formatted(args);
  }

  private Result apply(String file, String... options) {
    return site.cli().runWithInput(file.getBytes(UTF_8), with(options, "apply", "-"));
  }

  private Result config(String... words) {
    return site.cli().run(with(words, "config"));
  }

  private static String[] with(String[] last, String... first) {
    return Stream.concat(Stream.of(first), Stream.of(last)).toArray(String[]::new);
  }

  private static void assertRefused(Result result, String reason) {
    assertThat(result.err()).contains(reason);
    assertThat(result.exit()).isEqualTo(2);
  }
}
