package io.amqprelay.e2e.events;

import static io.amqprelay.harness.JsonNodes.json;
import static io.amqprelay.harness.JsonNodes.texts;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_16LE;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.rabbitmq.client.AMQP.BasicProperties;
import io.amqprelay.harness.Amqp;
import io.amqprelay.harness.Fixture;
import io.amqprelay.harness.Http;
import io.amqprelay.harness.Site;
import java.util.List;
import java.util.Locale;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** One filter judges one body alike at a listener, in a query, in a list and for a webhook. */
class CharsetsIT {
  @RegisterExtension static final Fixture site = new Fixture();
  private static final String FILTER = "name=josé";
  private static final String QUERY = "?filter=" + EventClient.escape(FILTER);
  private static final List<String> MATCHES =
      List.of("latin", "encoding", "wide", "large", "marked");
  private static Http http;

  @BeforeAll
  static void start() {
    EventClient.allowCallbacks(site);
    http = Http.start(site, site.cli());
  }

  /** The first two name no charset and are not UTF-8, so they are not JSON. */
  private static void publish(String exchange, String key) {
    var body = "{\"name\":\"José\"}";
    var latin = "application/json; charset=ISO-8859-1";
    var messages =
        List.of(
            message(key, "unnamed", "application/json", null, body.getBytes(ISO_8859_1)),
            message(key, "unnamed-wide", "application/json", null, body.getBytes(UTF_16LE)),
            message(key, "latin", latin, null, body.getBytes(ISO_8859_1)),
            message(key, "encoding", "application/json", "latin1", body.getBytes(ISO_8859_1)),
            message(key, "wide", "text/plain; charset=utf-16le", null, body.getBytes(UTF_16LE)),
            message(key, "large", latin, null, (body + " ".repeat(4 << 20)).getBytes(ISO_8859_1)),
            message(key, "marked", null, null, ("\ufeff" + body).getBytes(UTF_8)));
    site.amqp().publish(exchange, messages.size(), messages::get);
  }

  private static Amqp.Message message(
      String key, String id, String type, String encoding, byte[] body) {
    var properties = new BasicProperties.Builder().messageId(id).contentType(type);
    return new Amqp.Message(key, properties.contentEncoding(encoding).build(), body);
  }

  private static List<String> ids(String path, String list) {
    return texts(http.get(path).json().get(list).valueStream().toList(), "/properties/message_id");
  }

  @Test
  void aListenerStoresWhatAQueryFindsInRawBodies() {
    var filtered = site.name("filtered");
    site.rpc().add(Site.spec(filtered).set("command", json("{filter: '%s'}", FILTER)));
    var raw = site.name("raw");
    site.rpc().add(Site.spec(raw).set("command", json("{body: 'raw'}")));
    publish(filtered, "filtered");
    publish(raw, "raw");
    site.awaitFeed("raw", 7);

    assertThat(texts(site.awaitFeed("filtered", 5), "/properties/message_id"))
        .containsExactlyInAnyOrderElementsOf(MATCHES);
    assertThat(ids("/feeds/raw" + QUERY, "messages")).containsExactlyInAnyOrderElementsOf(MATCHES);
  }

  @Test
  void rawTextIsReadInItsCharsetAlsoWhereItsBytesAreValidUtf8() {
    var raw = site.name("ascii");
    site.rpc().add(Site.spec(raw).set("command", json("{body: 'raw'}")));
    var body = "{\"n\":1}".getBytes(UTF_16LE);
    site.amqp().publish(raw, message("ascii", "named", null, "utf-16le", body));
    site.amqp().publish(raw, message("ascii", "unnamed", null, null, body));

    assertThat(texts(site.awaitFeed("ascii", 2), "/format")).containsOnly("text");
    assertThat(ids("/feeds/ascii?filter=n%3D1", "messages")).containsExactly("named");
  }

  @Test
  void aWebhookAndAListAgree() {
    try (var callback = new Callback()) {
      new EventClient(http).subscribe("named", "reader", callback.url(), FILTER);
      publish(site.eventExchange(), "named");
      site.awaitFeed("named", 7);

      assertThat(ids("/events/list/named" + QUERY, "events"))
          .containsExactlyInAnyOrderElementsOf(MATCHES);
      assertThat(callback.awaitCalls(5))
          .map(call -> call.header("Content-Type").toLowerCase(Locale.ROOT))
          .containsExactlyInAnyOrder(
              "application/json; charset=iso-8859-1",
              "application/json; charset=iso-8859-1",
              "application/json; charset=iso-8859-1",
              "text/plain; charset=utf-16le",
              "application/json");
    }
  }
}
