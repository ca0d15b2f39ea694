package io.amqprelay.e2e;

import static io.amqprelay.harness.JsonNodes.texts;
import static io.amqprelay.harness.Site.spec;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.amqprelay.harness.Fixture;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class OverwriteIT {
  @RegisterExtension static final Fixture site = new Fixture();

  @BeforeAll
  static void startRelay() {
    site.startRelay();
  }

  @Test
  void aFailedOverwriteLeavesTheOldListenerAsItWas() {
    var id = site.name("kept");
    site.rpc().add(boundTo(id, "old"));
    var before = site.settledConfig();
    var failing = boundTo(id, "new");
    failing.withArrayProperty("binding").addObject().put("exchange", site.name("missing"));

    var error = site.rpc().error("add", failing);

    assertThat(error.get("code").intValue()).isEqualTo(-32000);
    assertThat(error.get("message").asText()).contains(site.name("missing"));
    assertThat(site.config()).isEqualTo(before);
    assertStoresOnly(id, "old", "new");
  }

  @Test
  void aGoodOverwriteUnbindsWhatOnlyTheOldSpecHad() {
    var id = site.name("rebound");
    site.rpc().add(boundTo(id, "old"));

    site.rpc().add(boundTo(id, "new"));

    assertThat(texts(site.config().get("listen"), "/id")).containsOnlyOnce(id);
    assertStoresOnly(id, "new", "old");
  }

  @Test
  void overwritingUnderLoadLosesAndRepeatsNothing() {
    var id = site.name("busy");
    site.rpc().add(boundTo(id, "kept"));

    var publishing =
        CompletableFuture.runAsync(() -> Numbered.publish(site, id, id + ".kept", 0, 5000));
    int overwrites = 0;
    do {
      site.rpc().add(boundTo(id, "kept", "extra" + overwrites++));
    } while (site.rpc().status(id).get("backlog").asInt() > 0 || !publishing.isDone());
    publishing.join();

    Numbered.assertFeed(site, id + ".kept", 5000);
  }

  @Test
  void anOwnedQueueThatIsLeftBehindIsDrainedAndDeleted() {
    var id = site.listen("moved");
    Numbered.publish(site, id, id, 0, 3000);

    site.rpc().add(spec(id).put("queue", id));

    Numbered.publish(site, id, id, 3000, 3010);
    await().until(() -> !site.amqp().queueExists("amqp-relay." + id));
    assertThat(Numbered.in(site.awaitFeed(id, 3010)).stream().sorted().toList())
        .isEqualTo(Numbered.range(0, 3010));
  }

  @Test
  void anEmptyQueueNameKeepsTheQueueThatTheBrokerNamed() {
    var id = site.name("anonymous");
    var queue = site.rpc().add(boundTo(id, "old").put("queue", "")).get("queue").asText();

    var again = site.rpc().add(boundTo(id, "new").put("queue", ""));

    assertThat(queue).startsWith("amq.gen-");
    assertThat(again.get("queue").asText()).isEqualTo(queue);
    assertThat(site.config().toString()).contains(queue);
    assertThat(site.config().get("listen").toString()).doesNotContain(queue);
    assertStoresOnly(id, "new", "old");
  }

  /** A spec that binds {@code <id>.<word>} for each word. */
  private static ObjectNode boundTo(String id, String... words) {
    var spec = spec(id);
    var bindings = spec.putArray("binding");
    for (var word : words) {
      bindings.addObject().put("exchange", id).put("routing-key", id + "." + word);
    }
    return spec;
  }

  /** The unbound key is sent first, so it would be stored by the time the bound one is. */
  private static void assertStoresOnly(String id, String bound, String unbound) {
    site.amqp().publish(id, id + "." + unbound, "hello");
    site.amqp().publish(id, id + "." + bound, "hello");
    assertThat(site.awaitFeed(id + "." + bound, 1)).hasSize(1);
    assertThat(site.couch().feed(site.messageDb(), id + "." + unbound, 1)).isEmpty();
  }
}
