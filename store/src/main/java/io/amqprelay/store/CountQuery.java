package io.amqprelay.store;

import com.fasterxml.jackson.databind.JsonNode;
import io.amqprelay.message.select.FieldPath;
import io.amqprelay.message.select.MessageContent;
import io.amqprelay.message.select.Selection;
import io.amqprelay.message.select.TimeBuckets;
import java.util.Collection;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * What to count, and how to group it.
 *
 * @param by a message's values. It counts under each, or under null if it has none. Null for no
 *     grouping by value.
 * @param per null for no grouping by time
 * @param limit so many of the largest values get groups of their own
 */
public record CountQuery(
    Selection selection,
    @Nullable Function<MessageContent, Collection<JsonNode>> by,
    @Nullable TimeBuckets per,
    int limit) {
  public static final int MAX_LIMIT = 1_000;

  public static CountQuery of(
      Selection selection, @Nullable FieldPath by, @Nullable TimeBuckets per, int limit) {
    return new CountQuery(selection, by == null ? null : by::valuesIn, per, limit);
  }
}
