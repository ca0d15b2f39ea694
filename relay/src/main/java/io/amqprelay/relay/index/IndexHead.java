package io.amqprelay.relay.index;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.amqprelay.message.json.Json;
import java.util.concurrent.ThreadLocalRandom;
import org.jspecify.annotations.Nullable;

/**
 * The index's one document that changes. Segments 1 to {@code segments}, with {@code open}, hold
 * every change up to the {@code checkpoint}. That is true of each revision, so it does not matter
 * which one wins a conflict.
 *
 * @param source the mark of the message database that it was made from
 * @param purges how many purges that database had seen; {@code _changes} does not list them
 * @param checksum the sum of the segments' random tags, which shows that a view has just these
 * @param entries how many entries the segments have
 * @param replaced how many of those no longer hold
 * @param built whether it has ever reached the end of {@code _changes}
 */
record IndexHead(
    @Nullable String revision,
    String source,
    long purges,
    long segments,
    long checksum,
    long entries,
    long replaced,
    String checkpoint,
    boolean built,
    Segment open) {
  static final String ID = "head";
  static final String START = "0";

  /** Small enough that JavaScript adds up any number of tags exactly. */
  private static final int TAGS = 1 << 28;

  private static final int TOLERATED_REPLACED = 10_000;

  static IndexHead empty(String source, long purges) {
    return new IndexHead(null, source, purges, 0, 0, 0, 0, START, false, new Segment());
  }

  /** The head once {@link #open} has taken a step's changes. */
  IndexHead after(ChangeReader.Step step) {
    boolean done = built || step.isLast();
    return new IndexHead(
        revision,
        source,
        purges,
        segments,
        checksum,
        entries,
        replaced,
        step.checkpoint(),
        done,
        open);
  }

  /** The open segment as the next segment's document. */
  ObjectNode sealed() {
    return open.toJson()
        .put("_id", nextSegmentId())
        .put("number", segments + 1)
        .put("tag", ThreadLocalRandom.current().nextInt(1, TAGS))
        .put("source", source)
        .put("follows", checksum)
        .put("checkpoint", checkpoint);
  }

  String nextSegmentId() {
    return "segment-" + Long.toString(10_000_000_000L + segments + 1).substring(1);
  }

  /** The head that ends with the next segment, whichever relay wrote that. */
  IndexHead endingWith(JsonNode segment) {
    if (segment.path("follows").asLong() != checksum
        || !segment.path("source").asText().equals(source)) {
      throw new IndexMismatchException("a segment does not follow from the one before");
    }
    return new IndexHead(
        revision,
        source,
        purges,
        segments + 1,
        checksum + segment.path("tag").asLong(),
        entries + segment.path("entries").size(),
        replaced + segment.path("replaced").asLong(),
        segment.path("checkpoint").asText(),
        built,
        new Segment());
  }

  /** Whether most of the messages that the views list have been changed or deleted. */
  boolean isMostlyReplaced() {
    // A deletion is an entry too, so a third of the entries is half of the messages.
    return replaced > TOLERATED_REPLACED && replaced > entries / 3;
  }

  ObjectNode toJson() {
    ObjectNode json =
        Json.object()
            .put("_id", ID)
            .put("source", source)
            .put("purges", purges)
            .put("segments", segments)
            .put("checksum", checksum)
            .put("entries", entries)
            .put("replaced", replaced)
            .put("checkpoint", checkpoint)
            .put("built", built)
            .set("open", open.toJson());
    return revision == null ? json : json.put("_rev", revision);
  }

  static IndexHead read(JsonNode json) {
    return new IndexHead(
        json.path("_rev").textValue(),
        json.path("source").asText(),
        json.path("purges").asLong(),
        json.path("segments").asLong(),
        json.path("checksum").asLong(),
        json.path("entries").asLong(),
        json.path("replaced").asLong(),
        json.path("checkpoint").asText(START),
        json.path("built").asBoolean(),
        Segment.read(json.path("open")));
  }
}
