package io.amqprelay.e2e.bodies;

import static io.amqprelay.harness.JsonNodes.json;
import static io.amqprelay.harness.JsonNodes.texts;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.amqprelay.harness.Amqp;
import io.amqprelay.harness.Fixture;
import io.amqprelay.harness.Site;
import io.amqprelay.message.body.BinaryBodies;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.zip.GZIPOutputStream;
import org.apache.qpid.protonj2.client.Client;
import org.apache.qpid.protonj2.client.ConnectionOptions;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

/** Listeners, queries and {@code erase} read a body alike, whatever its format. */
class OneReaderIT {
  @RegisterExtension final Fixture site = new Fixture();

  @Test
  void whatAFilterFindsItErasesAndWhatItCannotJudgeItCounts() throws IOException {
    site.startRelay();
    var raw = site.name("raw");
    site.rpc().add(Site.spec(raw).set("command", json("{body: 'raw'}")));
    var packed = new ByteArrayOutputStream();
    try (var gzip = new GZIPOutputStream(packed)) {
      gzip.write("{\"user\": \"alice\"}".getBytes(UTF_8));
    }
    site.amqp()
        .publish(
            raw,
            new Amqp.Message(
                "k",
                Amqp.PERSISTENT.builder().contentEncoding("gzip").build(),
                packed.toByteArray()));
    site.amqp()
        .publish(
            raw,
            new Amqp.Message(
                "k",
                Amqp.PERSISTENT.builder().contentType("application/msgpack").build(),
                BinaryBodies.msgpack(Map.of("user", "alice"))));
    site.amqp().publish(raw, "k", "{\"user\": \"alice\", \"score\": NaN}");
    site.amqp().publish(raw, "k", "{\"user\": \"bob\"}");
    site.amqp().publish(raw, "k", "user=alice");
    site.awaitStored(5);

    var found = site.cli().run("find", "--filter=user=alice", "--json-output");
    var erased = site.cli().run("erase", "--filter=user=alice", "--yes");

    assertThat(found.json().get("messages")).hasSize(3);
    assertThat(found.err()).contains("left out 1 message that the selection could not judge");
    assertThat(erased.exit()).isEqualTo(1);
    assertThat(erased.err()).contains("1 message");
    assertThat(texts(site.couch().documents(site.messageDb()), "/body"))
        .containsExactly("{\"user\": \"bob\"}", "user=alice");
  }

  @Test
  @Tag("rabbitmq-4")
  void aTextMessageOfAnAmqp10ClientIsTextAndJsonInItIsJson() throws Exception {
    site.startRelay();
    var jms = site.name("jms");
    site.rpc().add(Site.spec(jms).set("command", json("{drop: 'body.card'}")));
    var plain = site.listen("plain");

    try (var client = Client.create()) {
      var connection =
          client.connect(
              "127.0.0.1",
              site.servers().amqpPort(),
              new ConnectionOptions().user("guest").password("guest"));
      connection
          .openSender("/exchanges/" + plain + "/text")
          .send(org.apache.qpid.protonj2.client.Message.create("hello"))
          .awaitAccepted();
      connection
          .openSender("/exchanges/" + jms + "/json")
          .send(
              org.apache.qpid.protonj2.client.Message.create("{\"card\": 1, \"user\": \"alice\"}"))
          .awaitAccepted();
    }

    assertThat(site.awaitFeed("text", 1).get(0).get("body").asText()).isEqualTo("hello");
    assertThat(site.awaitFeed("json", 1).get(0).get("body")).isEqualTo(json("{user: 'alice'}"));
  }

  @Test
  void applyUploadsDescriptorsAndSeesWhenTheyChange(@TempDir Path folder) throws Exception {
    site.startRelay();
    var shop = site.name("shop");
    var spec =
        Site.spec(shop)
            .set(
                "command",
                json(
                    "{protobuf: {descriptors: 'shop.desc', type: 'shop.Order'}, feed: 'user.${body.user}'}"));
    var file = Files.writeString(folder.resolve("listeners.json"), "[" + spec + "]").toString();
    assertThat(site.rpc().error("add", spec).get("message").asText())
        .contains("shop.desc is not in the config database");
    Files.writeString(folder.resolve("shop.desc"), "syntax = \"proto3\";");
    assertThat(site.cli().run("apply", file).err()).contains("protoc --include_imports");
    Files.write(folder.resolve("shop.desc"), BinaryBodies.shopDescriptors());

    assertThat(site.cli().run("apply", file).ok().out()).contains("added");
    assertThat(site.cli().run("apply", file).ok().out()).contains("unchanged");
    site.amqp()
        .publish(shop, new Amqp.Message("k", Amqp.PERSISTENT, BinaryBodies.order("user: 'alice'")));

    assertThat(site.awaitFeed("user.alice", 1).get(0).at("/body/paid")).isEqualTo(json("false"));
  }
}
