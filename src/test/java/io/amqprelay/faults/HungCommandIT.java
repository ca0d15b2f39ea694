package io.amqprelay.faults;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.amqprelay.harness.JsonNodes;
import io.amqprelay.harness.Rpc;
import io.amqprelay.harness.Site;
import io.amqprelay.harness.proxy.Answer;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("slow")
class HungCommandIT extends BehindProxies {
  @Test
  void statusAndListGoAheadOfAHungAddAndOfTheChangesBehindIt() {
    startRelay();
    List<String> ids = IntStream.range(0, 12).mapToObj(i -> site.name("posts" + i)).toList();
    var adds = ids.stream().map(id -> Rpc.request("add", Site.spec(id)).toString()).toList();
    var saves = new AtomicInteger();
    var released = new CompletableFuture<Void>();

    try (var held =
        couchdb.script(
            request -> request.body().contains("\"command-exchange\""),
            new Answer.Overtaken(
                () -> {
                  saves.incrementAndGet();
                  released.join();
                }))) {
      site.rpc().replies(adds, 0, Duration.ZERO);
      await().until(() -> saves.get() > 0);

      assertThat(site.rpc().status().path("lead").asBoolean()).isTrue();
      assertThat(site.rpc().list()).isEmpty();
      assertThat(saves).hasValue(1);
    } finally {
      released.complete(null);
    }

    await().until(() -> JsonNodes.texts(site.rpc().list(), "/id"), ids::equals);
  }
}
