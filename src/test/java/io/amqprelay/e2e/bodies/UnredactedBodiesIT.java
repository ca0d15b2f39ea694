package io.amqprelay.e2e.bodies;

import static io.amqprelay.harness.JsonNodes.json;
import static io.amqprelay.harness.JsonNodes.texts;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.amqprelay.harness.Amqp;
import io.amqprelay.harness.Fixture;
import io.amqprelay.harness.Http;
import io.amqprelay.harness.Site;
import java.util.Map;
import java.util.UUID;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/**
 * A body that {@code drop} cannot redact waits in RabbitMQ, and never reaches CouchDB by itself.
 */
class UnredactedBodiesIT {
  @RegisterExtension final Fixture site = new Fixture();

  @Test
  void itWaitsUntilItIsStoredDiscardedOrErased() {
    var http = Http.start(site, site.cli());
    var shop = site.name("shop");
    var waiting = "amqp-relay:unredacted:" + site.messageDb();
    var secret = "card=" + UUID.randomUUID();
    site.rpc()
        .add(
            Site.spec(shop)
                .set("command", json("{drop: ['body.card', 'properties.headers.token']}")));
    var properties = Amqp.PERSISTENT.builder().headers(Map.of("token", secret)).build();
    site.amqp()
        .publish(
            shop, 3, n -> new Amqp.Message("odd." + n, properties, (secret + n).getBytes(UTF_8)));
    site.amqp().publish(shop, "good", "{\"card\": \"" + secret + "\"}");

    site.awaitFeed("good", 1);
    await().until(() -> site.rpc().status(shop).get("rejected").asInt() == 3);
    var ids = texts(site.couch().documents(site.messageDb() + "-rejected"), "/_id");
    await().until(() -> site.amqp().depth(waiting) == 3);
    assertThat(site.cli().run("rejected", "--retry").exit()).isEqualTo(1);
    assertThat(site.servers().couchFilesWith(secret)).isEmpty();
    assertThat(http.get("/rejected/" + ids.get(0) + "/body").status()).isEqualTo(404);
    assertThat(site.cli().run("rejected", "--body", ids.get(0)).ok().out()).isEqualTo(secret + 0);

    http.delete("/rejected/" + ids.get(1)).json();
    site.cli().run("erase", "--feed=odd.2", "--yes").ok();
    assertThat(site.amqp().depth(waiting)).isOne();

    site.rpc().add(Site.spec(shop).set("command", json("{drop: 'properties.headers.token'}")));
    site.cli().run("rejected", "--retry").ok();
    var stored = site.awaitFeed("odd.0", 1).get(0);
    assertThat(stored.get("body").asText()).isEqualTo(secret + 0);
    assertThat(stored.at("/properties/headers")).isEmpty();
    assertThat(site.amqp().depth(waiting)).isZero();
    assertThat(site.couch().count(site.messageDb() + "-rejected")).isZero();
  }

  @Test
  void aRetryAfterARemoveAppliesTheCommandThatTheListenerHad() {
    site.startRelay();
    var shop = site.name("shop");
    site.rpc()
        .add(
            Site.spec(shop).set("command", json("{filter: 'kind=post', feed: 'user.${body.by}'}")));
    site.couch()
        .put(
            site.messageDb() + "/_design/closed",
            json(
                "{validate_doc_update: 'function (doc) { if (doc.feed) throw({forbidden: 1}); }'}"));
    site.amqp().publish(shop, "k", "{\"kind\": \"post\", \"by\": \"ada\"}");
    site.amqp().publish(shop, "k", "no JSON");
    site.awaitDocuments(site.messageDb() + "-rejected", 2);
    site.rpc().remove(shop);
    site.couch().edit(site.messageDb(), "_design/closed", it -> it.remove("validate_doc_update"));

    var retried = site.cli().run("rejected", "--retry");

    assertThat(retried.out()).contains("1 stored, 1 still rejected");
    assertThat(texts(site.couch().documents(site.messageDb()), "/feed"))
        .containsExactly("user.ada");
  }
}
