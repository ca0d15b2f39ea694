package io.amqprelay.gateways.webhook;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.amqprelay.gateways.AmqpEvents;
import io.amqprelay.gateways.plugin.Message;
import java.io.ByteArrayInputStream;
import java.net.URLEncoder;
import java.net.http.HttpRequest;
import java.net.http.HttpRequest.BodyPublisher;
import java.net.http.HttpRequest.BodyPublishers;
import java.time.Instant;
import java.util.regex.Pattern;

/** The signed POST that a callback gets. */
final class WebhookRequests {
  /** Characters that a header cannot carry, and the percent sign, which starts an escape. */
  private static final Pattern ESCAPED = Pattern.compile("[^!-$&-~]+");

  private WebhookRequests() {}

  static HttpRequest of(Webhook webhook, Message event, String deliveryId, Instant now) {
    String id = "msg_" + deliveryId;
    long timestamp = now.getEpochSecond();
    return CallbackUrls.request(webhook.callback())
        .header("User-Agent", "amqp-relay")
        .header("Content-Type", contentType(event))
        .header("X-Event-Name", escape(event.topic()))
        .header("webhook-id", id)
        .header("webhook-timestamp", Long.toString(timestamp))
        .header("webhook-signature", webhook.secret().sign(id, timestamp, event.data()))
        .POST(body(event.data()))
        .build();
  }

  private static String escape(String name) {
    return ESCAPED
        .matcher(name)
        .replaceAll(run -> URLEncoder.encode(run.group(), UTF_8).replace("+", "%20"));
  }

  private static String contentType(Message event) {
    return event
        .contentType()
        .filter(type -> type.matches("[ -~]+"))
        .orElseGet(
            () ->
                AmqpEvents.text(event).isJson() ? "application/json" : "application/octet-stream");
  }

  /** {@code ofByteArray} would hold a second copy of the body for as long as the call lasts. */
  private static BodyPublisher body(byte[] data) {
    return data.length == 0
        ? BodyPublishers.noBody()
        : BodyPublishers.fromPublisher(
            BodyPublishers.ofInputStream(() -> new ByteArrayInputStream(data)), data.length);
  }
}
