package io.amqprelay.message.body;

import com.fasterxml.jackson.databind.JsonNode;
import io.amqprelay.message.filter.Filter;
import io.amqprelay.message.where.Verdict;
import io.amqprelay.message.where.Where;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * A filter and a {@code where}, which must both hold. Listeners and queries judge by this alone.
 */
public record Conditions(Filter filter, Where where) {
  public boolean readBody() {
    return filter.readsBody() || where.readsBody();
  }

  /**
   * Judges a message by the filter, and then by the {@code where}.
   *
   * @param envelope a stored document, or its fields other than the body
   * @param body asked only if a condition needs it; it gives null for a body that was not kept
   */
  public Verdict judge(JsonNode envelope, Supplier<@Nullable BodyText> body) {
    if (!filter.dates().cover(envelope)) {
      return Verdict.NO_MATCH;
    }
    BodyText text = readBody() ? body.get() : null;
    if (filter.readsBody()) {
      Verdict verdict =
          text != null
              ? text.judge(filter)
              : new Verdict(false, "the filter cannot judge a body that was not kept", 0);
      if (!verdict.matches()) {
        return verdict;
      }
    }
    return text != null && where.readsBody()
        ? text.judge(where, envelope)
        : where.judgeWithoutBody(envelope, "the body was not kept");
  }
}
