package io.amqprelay.e2e.guides;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.rabbitmq.client.GetResponse;
import io.amqprelay.harness.Amqp;
import io.amqprelay.harness.Cli;
import io.amqprelay.harness.Fixture;
import io.amqprelay.harness.JsonNodes;
import io.amqprelay.harness.ManualPage;
import io.amqprelay.harness.ManualShell;
import io.amqprelay.harness.Rpc;
import io.amqprelay.harness.ServerPair;
import java.nio.file.Path;
import java.util.List;
import java.util.Objects;
import java.util.UUID;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

/** The guides' names, policies and firehose stay inside a virtual host of this class's own. */
class GuidesIT {
  private static final String VHOST = "guides-" + UUID.randomUUID();

  private static Amqp amqp;

  @RegisterExtension final Fixture site = new Fixture();
  private final Cli cli = site.cli().withEnv("AMQP_URL", amqpUrl());
  private final Rpc rpc = new Rpc(amqp, site.commandExchange());

  @TempDir Path folder;

  @BeforeAll
  static void addVirtualHost() {
    ServerPair.shared().rabbitmqctl("add_vhost", VHOST);
    rabbitmqctl(List.of("set_permissions", "guest", ".*", ".*", ".*"));
    amqp = new Amqp(amqpUrl());
  }

  @AfterAll
  static void deleteVirtualHost() {
    amqp.close();
    ServerPair.shared().rabbitmqctl("delete_vhost", VHOST);
  }

  @Test
  void anActivityFeed() {
    startRelay(cli);

    guide("timeline").follow("The feeds");
  }

  @Test
  void deadLetters() {
    GuideRunner guide = guide("dead-letters");
    declareQueue("billing");
    startRelay(cli);

    guide.follow("Collect them");
    for (int n = 17; n < 20; n++) {
      amqp.publish("", Amqp.Message.of("billing", "{\"invoice\": " + n + "}").withId("" + n));
      rejectOneFrom("billing");
    }
    guide.follow("See what failed");
    guide.follow("Mend one");
    guide.follow("Retry the rest");

    assertThat(rejectOneFrom("billing").getBody()).asString(UTF_8).contains("19.90");
    assertThat(amqp.depth("billing")).isEqualTo(2);
    site.awaitStored(4);
    guide.follow("Dismiss what is left");
  }

  @Test
  @Tag("slow")
  void anAuditLog() {
    GuideRunner guide = guide("audit-log");
    String retention = guide.page().block("Keep it for a time").text();
    JsonNode edit = JsonNodes.parse(retention.replace("amqp-messages", site.messageDb()));
    site.editConfig(config -> config.setAll((ObjectNode) edit));
    declareQueue("mail");
    startRelay(cli);

    guide.follow("Tap an exchange");
    guide.follow("Celery's tasks");
    try {
      guide.follow("The firehose");
    } finally {
      rabbitmqctl(List.of("trace_off"));
    }

    List<JsonNode> stored = storedInPeriods();
    assertThat(stored).hasSize(4);
    assertThat(stored.toString()).doesNotContain("4111111111111111", "s3cret");
    assertThat(stored)
        .filteredOn(message -> message.get("listener").asText().equals("firehose"))
        .singleElement()
        .matches(copy -> !copy.get("properties").has("delivery_mode"), "is transient");

    guide.follow("Erase a customer");

    assertThat(JsonNodes.texts(storedInPeriods(), "/body/customer")).containsExactly("bob");
  }

  private GuideRunner guide(String name) {
    return new GuideRunner(
        ManualPage.read("docs/guides/" + name + ".md"),
        new ManualShell(site, cli, folder),
        GuidesIT::rabbitmqctl);
  }

  private void startRelay(Cli relay) {
    site.launchRelay(relay);
    rpc.awaitRelays(1);
  }

  private List<JsonNode> storedInPeriods() {
    JsonNode periods = site.couch().get(site.messageDb() + "-periods/periods").get("databases");
    return periods
        .valueStream()
        .flatMap(period -> site.couch().documents(period.asText()).stream())
        .toList();
  }

  private static void declareQueue(String name) {
    amqp.onChannel(channel -> channel.queueDeclare(name, true, false, false, null));
  }

  private static GetResponse rejectOneFrom(String queue) {
    return amqp.onChannel(
        channel -> {
          GetResponse message =
              await().until(() -> channel.basicGet(queue, false), Objects::nonNull);
          channel.basicReject(message.getEnvelope().getDeliveryTag(), false);
          return message;
        });
  }

  private static void rabbitmqctl(List<String> args) {
    ServerPair.shared()
        .rabbitmqctl(Stream.concat(args.stream(), Stream.of("-p", VHOST)).toArray(String[]::new));
  }

  private static String amqpUrl() {
    return ServerPair.shared().amqpUrl() + "/" + VHOST;
  }
}
