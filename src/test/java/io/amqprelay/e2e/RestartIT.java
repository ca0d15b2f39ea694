package io.amqprelay.e2e;

import static io.amqprelay.harness.JsonNodes.json;
import static io.amqprelay.harness.Site.spec;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.amqprelay.harness.Fixture;
import io.amqprelay.harness.proxy.Answer;
import io.amqprelay.harness.proxy.CouchProxy;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class RestartIT {
  @RegisterExtension final Fixture site = new Fixture();

  @Test
  void storesWhatArrivedWhileTheRelayWasDown() {
    var relay = site.startRelay();
    var owned = site.listen("owned");
    var named = site.name("named");
    site.rpc().add(spec(named).put("queue", named));
    var anonymous = site.name("anonymous");
    var queue = site.rpc().add(spec(anonymous).put("queue", "")).get("queue");
    var ids = List.of(owned, named, anonymous);
    var listed = site.rpc().list();
    ids.forEach(id -> Numbered.publish(site, id, id, 0, 10));
    site.awaitStored(30);
    relay.terminate().ok();

    ids.forEach(id -> Numbered.publish(site, id, id, 10, 100));
    site.startRelay();

    ids.forEach(id -> Numbered.publish(site, id, id, 100, 110));
    ids.forEach(id -> Numbered.assertFeed(site, id, 110));
    assertThat(site.rpc().list()).isEqualTo(listed);
    assertThat(site.rpc().status(anonymous).get("queue")).isEqualTo(queue);
  }

  @Test
  void sigtermUnderLoadStoresWhatIsHeldAndRepeatsNothing() {
    int total = 20_000;
    var id = site.name("posts");
    site.amqp().onChannel(channel -> channel.queueDeclare(id, true, false, false, null));
    Numbered.publish(site, "", id, 0, total);
    site.editConfig(config -> config.set("listen", json("[{id: '%1$s', queue: '%1$s'}]", id)));

    // Late replies keep batches in flight, stored but not yet acked, when the signal comes.
    try (var proxy = CouchProxy.to("127.0.0.1", site.servers().couchPort())) {
      proxy.script(
          request -> request.writesTo(site.messageDb()), new Answer.Late(Duration.ofSeconds(1)));
      var relay =
          site.launchRelay(
              site.cli().withEnv("COUCHDB_URL", site.servers().couchUrl(proxy.port())));
      site.awaitStored(1);
      relay.terminate().ok();
    }

    long stored = site.couch().count(site.messageDb());
    assertThat(stored).isLessThan(total);
    await().untilAsserted(() -> assertThat(site.amqp().depth(id)).isEqualTo(total - stored));
    var relay = site.startRelay();
    site.awaitStored(total);
    relay.terminate().ok();
    assertThat(site.amqp().depth(id)).isZero();
    var documents = new ArrayList<>(site.couch().documents(site.messageDb()));
    documents.sort(Comparator.comparingLong(document -> document.get("seq").longValue()));
    assertThat(Numbered.in(documents)).isEqualTo(Numbered.range(0, total));
  }
}
