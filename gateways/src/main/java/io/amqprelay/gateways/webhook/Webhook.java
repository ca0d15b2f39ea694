package io.amqprelay.gateways.webhook;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.amqprelay.gateways.BuiltInDelivery;
import io.amqprelay.gateways.plugin.Message;
import io.amqprelay.message.body.Body;
import io.amqprelay.message.body.BodyText;
import io.amqprelay.message.body.Conditions;
import io.amqprelay.message.filter.Filter;
import io.amqprelay.message.json.ConfigException;
import io.amqprelay.message.json.Fields;
import io.amqprelay.message.json.Json;
import io.amqprelay.message.where.Verdict;
import io.amqprelay.message.where.Where;
import java.net.URI;

/** What a subscriber asked for, and its secret: the data of its durable subscription. */
public record Webhook(URI callback, Filter filter, Where where, Secret secret) {
  /**
   * Reads {@code callback}, {@code filter} and {@code where}.
   *
   * @throws ConfigException naming the bad key, and not quoting the URL, which may hold a token
   */
  public static Webhook read(Fields fields, Secret secret) {
    return new Webhook(
        CallbackUrls.parse(fields.text("callback")),
        Filter.read(fields.value("filter"), "filter"),
        Where.parse(fields.text("where"), "where"),
        secret);
  }

  public static Webhook fromJson(JsonNode data) {
    return read(new Fields(data, "data"), new Secret(data.path("secret").asText()));
  }

  public ObjectNode toJson() {
    ObjectNode json = Json.object().put("callback", callback.toString());
    json.set("filter", filter.equals(Filter.ALL) ? null : filter.toJson());
    if (!where.isAll()) {
      json.put("where", where.toString());
    }
    return json.put("secret", secret.text());
  }

  /** Without the secret, and without the callback's query, where tokens are often put. */
  public ObjectNode toPublicJson() {
    String url = callback.getScheme() + "://" + callback.getRawAuthority() + callback.getRawPath();
    return toJson().put("callback", url).without("secret");
  }

  /** Why it may not be called, where {@code callback-hosts} does not allow it. */
  public String unlisted() {
    return callback.getRawAuthority() + " is not in the config document's callback-hosts";
  }

  /** A body that is not JSON meets no filter. A retry has met the conditions already. */
  Verdict judge(BuiltInDelivery delivery) {
    if (!filter.dates().contain(delivery.received())) {
      return Verdict.NO_MATCH;
    } else if (delivery.isRetry() || (where.isAll() && !filter.readsBody())) {
      return Verdict.MATCH;
    }
    JsonNode envelope = delivery.envelope();
    Message event = delivery.message();
    ObjectNode declared = Json.object().put("content_type", event.contentType().orElse(""));
    if (envelope != null) {
      declared.put("type", envelope.at("/properties/type").asText());
    }
    BodyText body = Body.of(declared, event.data()).text();
    if (filter.readsBody() && !body.judge(filter).matches()) {
      return Verdict.NO_MATCH;
    } else if (where.isAll()) {
      return Verdict.MATCH;
    }
    return envelope == null
        ? Verdict.failed("its properties have over 32 KiB")
        : new Conditions(Filter.ALL, where).judge(envelope, () -> body);
  }
}
