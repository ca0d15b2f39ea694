package io.amqprelay.store.repeats;

import com.fasterxml.jackson.databind.JsonNode;
import io.amqprelay.client.couch.Revisions;
import io.amqprelay.message.document.DocumentFields;
import io.amqprelay.message.document.DocumentIds;
import io.amqprelay.message.document.HeaderTypes;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** A document's winning revision, and its twins, which may be deleted. */
record TwinRevisions(JsonNode winner, List<JsonNode> losers) {
  private static final List<String> LISTENER = List.of("/v", "/db", "/listener");

  private static final List<String> ORIGIN =
      List.of("/exchange", "/routing_key", "/properties/message_id");

  /** Not {@code seq}, the headers or what templates made: those may differ between deliveries. */
  private static final List<String> CONTENT =
      List.of("/format", "/body", "/original", "/_attachments/body/digest");

  /** Whether a document has a first revision beside another. */
  static boolean mayHaveTwins(List<String> revisions) {
    return revisions.size() > 1 && revisions.stream().anyMatch(TwinRevisions::isFirst);
  }

  /** Takes a document's leaves. Empty if none is a first revision of the winner's message. */
  static Optional<TwinRevisions> among(List<JsonNode> leaves) {
    List<JsonNode> live =
        leaves.stream()
            .filter(leaf -> !leaf.path("_deleted").asBoolean())
            // In CouchDB's order, so that all leaders keep the same revision.
            .sorted(Comparator.comparing(Revisions::of, Revisions.ORDER.reversed()))
            .toList();
    List<JsonNode> losers =
        live.stream().skip(1).filter(leaf -> isTwin(leaf, live.get(0))).toList();
    return losers.isEmpty()
        ? Optional.empty()
        : Optional.of(new TwinRevisions(live.get(0), losers));
  }

  private static boolean isTwin(JsonNode leaf, JsonNode winner) {
    if (!isFirst(Revisions.of(leaf))
        || Revisions.of(leaf).equals(Revisions.of(winner))
        || !isMessage(leaf)
        || !agree(LISTENER, leaf, winner)) {
      return false;
    }
    // Under a dedupe template the id alone says that two messages are the same.
    if (DocumentIds.isOfKey(leaf.path("_id").asText())) {
      return true;
    }
    // A winner that a user has edited is recognized by its origin alone.
    return agree(ORIGIN, leaf, winner)
        && (!isFirst(Revisions.of(winner))
            || (agree(CONTENT, leaf, winner) && fields(leaf).equals(fields(winner))));
  }

  private static boolean isMessage(JsonNode leaf) {
    return leaf.path("v").isInt()
        && leaf.path("seq").isIntegralNumber()
        && Stream.of("received", "listener", "exchange", "routing_key")
            .allMatch(field -> leaf.path(field).isTextual());
  }

  private static boolean agree(List<String> pointers, JsonNode one, JsonNode other) {
    return pointers.stream().allMatch(pointer -> one.at(pointer).equals(other.at(pointer)));
  }

  /** The names of its fields, without those that depend on the headers. */
  private static Set<String> fields(JsonNode leaf) {
    return leaf.properties().stream()
        .map(Map.Entry::getKey)
        .filter(name -> !name.equals(HeaderTypes.FIELD) && !name.equals(DocumentFields.EXACT_BYTES))
        .collect(Collectors.toSet());
  }

  private static boolean isFirst(String rev) {
    return rev.startsWith("1-");
  }
}
