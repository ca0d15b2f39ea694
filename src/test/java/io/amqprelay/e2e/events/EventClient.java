package io.amqprelay.e2e.events;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import io.amqprelay.harness.Http;
import io.amqprelay.harness.JsonNodes;
import io.amqprelay.harness.Site;
import java.net.URLEncoder;
import java.net.http.HttpRequest.BodyPublishers;
import java.util.List;

/** The event routes of one relay, as a client uses them. */
record EventClient(Http http) {
  static void allowCallbacks(Site site) {
    site.editConfig(config -> config.putArray("callback-hosts").add("127.0.0.1"));
  }

  /** What names the queue of the event's one subscription. */
  static String token(Site site, String event) {
    return site.couch().documents(site.configDb()).stream()
        .filter(document -> document.path("topic").asText().equals(event))
        .findFirst()
        .orElseThrow()
        .get("token")
        .asText();
  }

  static String queue(Site site, String event) {
    return "amqp-relay:kept." + token(site, event);
  }

  static String escape(String segment) {
    return URLEncoder.encode(segment, UTF_8).replace("+", "%20");
  }

  /** Returns the event's id. */
  String publish(String event, String body) {
    var answer = http.post("/publish/" + escape(event), body);
    assertThat(answer.status()).as(answer.text()).isEqualTo(202);
    return answer.json().get("id").asText();
  }

  Http.Answer publishWithId(String event, String id, String body) {
    return http.send(
        http.request("/publish/" + event)
            .header("Idempotency-Key", id)
            .POST(BodyPublishers.ofString(body)));
  }

  Http.Answer trySubscribe(String event, String id, String url, String filter) {
    var body = JsonNodes.MAPPER.createObjectNode().put("server-id", id).put("callback", url);
    return http.post("/subscribe/" + escape(event), body.put("filter", filter).toString());
  }

  /** Returns the secret. */
  String subscribe(String event, String id, String url, String filter) {
    return trySubscribe(event, id, url, filter).json().get("secret").asText();
  }

  List<JsonNode> subscriptions(String event) {
    return http.get("/subscriptions")
        .json()
        .get("subscriptions")
        .valueStream()
        .filter(subscription -> subscription.get("event").asText().equals(event))
        .toList();
  }

  String awaitFailure(String event) {
    return await("a failure")
        .until(() -> subscriptions(event).get(0).at("/last-failure/reason"), JsonNode::isTextual)
        .asText();
  }

  /** A gateway's part of a relay's status; missing if it has none. */
  static JsonNode gateway(JsonNode status, String name) {
    return status
        .path("gateways")
        .valueStream()
        .filter(gateway -> gateway.get("name").asText().equals(name))
        .findFirst()
        .orElse(JsonNodes.MAPPER.missingNode());
  }
}
