package io.amqprelay.e2e.transfer;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.amqprelay.e2e.released.ReleasedFixtures;
import io.amqprelay.harness.Amqp;
import io.amqprelay.harness.Fixture;
import io.amqprelay.harness.JsonNodes;
import io.amqprelay.harness.ManualPage;
import io.amqprelay.harness.ManualShell;
import io.amqprelay.harness.Result;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

/** Follows docs/backup.md, with a site's databases in place of the default ones. */
class BackupIT {
  @RegisterExtension final Fixture site = new Fixture();

  @TempDir Path folder;

  @Test
  void aRestoredInstallationGoesOnAndIsThenAppendOnly() throws IOException {
    var relay = site.startRelay();
    var posts = site.listen("posts");
    site.amqp().publish(posts, 3, BackupIT::post);
    List<JsonNode> before = site.awaitFeed("user.alice", 3);

    follow("Back up");
    relay.terminate();
    Stream.of(site.configDb(), site.messageDb(), site.messageDb() + "-index")
        .forEach(db -> site.couch().send("DELETE", db, new byte[0]));
    assertThat(follow("Restore").err())
        .contains("stored 3 messages in " + site.messageDb(), "created the database");
    assertThat(site.awaitFeed("user.alice", 3)).isEqualTo(before);

    follow("Append-only");
    site.startRelay();
    site.amqp().publish(posts, 4, BackupIT::post);
    assertThat(JsonNodes.texts(site.awaitFeed("user.alice", 4), "/body"))
        .containsExactly("0", "1", "2", "3");
    assertThat(site.couch().count(site.messageDb() + "-rejected")).isZero();
    ObjectNode first = before.get(0).deepCopy();
    String path = site.messageDb() + "/" + first.get("_id").asText();
    byte[] changed = first.put("body", "forged").toString().getBytes(UTF_8);
    assertThat(site.couch().send("PUT", path, changed).statusCode()).isEqualTo(403);
    assertThat(
            site.couch()
                .send("DELETE", path + "?rev=" + first.get("_rev").asText(), new byte[0])
                .statusCode())
        .isEqualTo(403);

    Path file = folder.resolve("messages.ndjson");
    Files.writeString(file, Files.readString(file) + "{\"_id\": \"cut");
    var again = site.cli().run("import", file.toString());
    assertThat(again.err())
        .contains("line 4: ", "stored 0 messages", "there already: 3; bad lines: 1");
    assertThat(again.exit()).isEqualTo(1);
  }

  @Test
  void aReleasedDatabaseMovesIntoPeriodsButForWhatIsOlderThanKeep() throws IOException {
    String db = site.messageDb();
    ReleasedFixtures.restore(site.couch(), db, ReleasedFixtures.read("message-db"));
    List<JsonNode> released = site.couch().documents(db);
    Instant old = Instant.parse("2020-01-01T00:00:00Z");
    site.couch()
        .put(
            db + "/old",
            JsonNodes.json("{feed: 'f', seq: %d000, received: '%s'}", old.toEpochMilli(), old));
    site.couch().createDb(db + "-index");
    long days = Duration.between(old, Instant.now()).toDays() - 1;
    var rule = JsonNodes.json("{'%s': {keep: '%dd', period: '365d'}}", db, days);
    site.editConfig(config -> config.set("retention", rule));

    var moved = follow("Moving a database into periods");

    assertThat(moved.err())
        .contains("stored 38 messages in " + db + "; left out as older than keep: 1");
    assertThat(site.couch().count(db)).isZero();
    assertThat(site.couch().documents(db + "-20261218t000000z-365d"))
        .map(BackupIT::withoutRevision)
        .isEqualTo(released.stream().map(BackupIT::withoutRevision).toList());
  }

  private static JsonNode withoutRevision(JsonNode document) {
    return document.<ObjectNode>deepCopy().without("_rev");
  }

  private static Amqp.Message post(int n) {
    return Amqp.Message.of("user.alice", "" + n).withId("id" + n);
  }

  private Result follow(String heading) {
    return new ManualShell(site, site.cli(), folder)
        .run(ManualPage.read("docs/backup.md").block(heading).text());
  }
}
