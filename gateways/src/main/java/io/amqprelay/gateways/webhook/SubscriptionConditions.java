package io.amqprelay.gateways.webhook;

import com.fasterxml.jackson.databind.JsonNode;
import io.amqprelay.config.where.Verdict;
import io.amqprelay.config.where.Where;
import io.amqprelay.gateways.BuiltInDelivery;
import io.amqprelay.gateways.plugin.Message;
import io.amqprelay.relay.document.BodyText;
import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Judges events by their subscriptions' {@code where}. Thread-safe. */
final class SubscriptionConditions {
  private static final int MAX_COMPILED = 1000;

  /** The least recently used comes first. Compiling takes far longer than judging. */
  private final Map<String, Where> compiled = new LinkedHashMap<>(16, 0.75f, true);

  Verdict judge(@Nullable String where, BuiltInDelivery delivery) {
    if (where == null || delivery.isRetry()) {
      return Verdict.MATCH;
    }
    JsonNode envelope = delivery.envelope();
    Message event = delivery.message();
    return envelope == null
        ? Verdict.failed("its properties have over 32 KiB")
        : BodyText.judge(compile(where), envelope, event.data(), event.contentType().orElse(""));
  }

  private synchronized Where compile(String text) {
    Where where = compiled.computeIfAbsent(text, absent -> Where.parse(text, "where"));
    if (compiled.size() > MAX_COMPILED) {
      compiled.remove(compiled.keySet().iterator().next());
    }
    return where;
  }
}
