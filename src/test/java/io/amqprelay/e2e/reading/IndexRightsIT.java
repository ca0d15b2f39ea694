package io.amqprelay.e2e.reading;

import static io.amqprelay.harness.JsonNodes.json;
import static io.amqprelay.harness.JsonNodes.texts;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.amqprelay.harness.Fixture;
import io.amqprelay.harness.Http;
import java.net.URI;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

@Tag("slow")
class IndexRightsIT {
  @RegisterExtension final Fixture site = new Fixture();

  @Test
  void withoutTheRightToCreateTheIndexFeedsGoThroughTheViewAndTheRestNamesTheRight() {
    var user = site.name("user");
    var db = site.messageDb();
    site.couch()
        .put(
            "_users/org.couchdb.user:" + user,
            json("{name: '%s', password: 'pw', type: 'user', roles: []}", user));
    site.couch().createDb(db);
    for (var each : List.of(site.configDb(), db)) {
      site.couch()
          .put(
              each + "/_security",
              json("{admins: {names: ['%1$s']}, members: {names: ['%1$s']}}", user));
    }
    var server = URI.create(site.servers().couchUrl());
    var cli =
        site.cli()
            .withEnv(
                "COUCHDB_URL",
                "http://%s:pw@%s:%d".formatted(user, server.getHost(), server.getPort()));
    IndexProbe.store(site, db, "old", 0, 10_010);
    var http = Http.start(site, cli);

    await()
        .until(() -> IndexProbe.status(http, db).path("error").asText().contains("server admin"));
    site.couch().feed(db, "old.3", 1);
    for (var path :
        List.of(
            "/feeds/old.3?limit=1", "/messages?feed=old.2&feed=old.3&correlation_id=all&limit=1")) {
      assertThat(texts(http.get(path).json().get("messages"), "/_id")).containsExactly("old-10003");
    }
    assertThat(http.get("/feeds/old.3/count").json().get("count").asInt()).isEqualTo(1_001);
    assertThat(http.get("/feeds?prefix=old.").json().get("feeds")).hasSize(10);
    assertThat(http.get("/messages?match=old.*").error())
        .startsWith("503 ")
        .contains(db + "-index", "server admin");

    // Once an admin's relay has made it, it has the message database's members.
    site.close();
    site.launchRelay(site.cli());
    IndexProbe.awaitSaved(site, db, 9_000);
    var found = cli.run("find", "--match", "old.*", "--limit", "1", "--json-output").json();
    assertThat(texts(found.get("messages"), "/_id")).containsExactly("old-10009");
  }
}
