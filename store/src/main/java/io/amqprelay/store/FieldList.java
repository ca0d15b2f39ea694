package io.amqprelay.store;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.List;

/**
 * The paths that some messages have.
 *
 * @param messages how many were read, from the newest
 * @param sampled whether the selection has more messages
 * @param truncated whether those that were read have more paths or values than were kept
 */
public record FieldList(
    long messages, boolean sampled, boolean truncated, List<Field> fields, long unjudged) {
  /**
   * One path, with the JSON types that it has, how many messages have it, and its commonest short
   * values.
   */
  public record Field(String path, List<String> types, long count, List<Value> values) {}

  /** A value, and how many messages have it. */
  public record Value(JsonNode value, long count) {}
}
