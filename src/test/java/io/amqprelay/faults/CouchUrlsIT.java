package io.amqprelay.faults;

import static io.amqprelay.harness.JsonNodes.json;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.amqprelay.harness.Amqp.Message;
import io.amqprelay.harness.Cli;
import io.amqprelay.harness.JsonNodes;
import io.amqprelay.harness.PlainCouchClient;
import io.amqprelay.harness.Site;
import io.amqprelay.harness.proxy.CouchProxy;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Every kind of request finds its database: config, offsets, messages, feeds and rejected. */
@Tag("slow")
class CouchUrlsIT extends BehindProxies {
  @ParameterizedTest
  @ValueSource(strings = {"", "/"})
  void behindAPathPrefix(String ending) {
    try (var gateway = CouchProxy.to("127.0.0.1", site.servers().couchPort(), "/apps/couch")) {
      var url = site.servers().couchUrl(gateway.port()) + "/apps/couch" + ending;
      assertAllWorks(site.cli().withEnv("COUCHDB_URL", url), site.messageDb());
    }
  }

  @Test
  void withPlusAndSlashInTheDatabaseNames() {
    var configDb = site.name("c+d/($)");
    var messageDb = site.name("a+b/($)");
    var config = (ObjectNode) site.config();
    config.remove("_rev");
    site.couch().createDb(configDb);
    site.couch()
        .put(PlainCouchClient.escape(configDb) + "/config", config.put("message-db", messageDb));
    assertAllWorks(site.cli().withEnv("RELAY_CONFIG_DB", configDb), messageDb);
  }

  private void assertAllWorks(Cli cli, String db) {
    site.startRelay(cli);
    var spec =
        Site.spec(site.name("a+b/c d?#%"))
            .set("queue", json("{arguments: {'x-queue-type': 'stream'}}"));
    var posts = Posts.listen(site.rpc(), site.couch(), db, spec);
    forbidBadPosts(db);
    posts.sendAlso(Message.of("a+b/c d", "{\"bad\":true}").withId("a+b/c d"));
    posts.send(3);
    posts.awaitOnceInOrder();
    assertThat(problems()).isEmpty();
    assertThat(site.couch().count(db + "-rejected")).isEqualTo(1);

    site.couch().edit(db, "_design/rules", rules -> rules.remove("validate_doc_update"));
    cli.run("rejected", "--retry").ok();
    assertThat(site.couch().count(db + "-rejected")).isZero();
    var feed = cli.run("feed", "a+b/c d", "--json-output").json();
    assertThat(JsonNodes.texts(feed.get("messages"), "/body/bad")).containsExactly("true");
  }
}
