package io.amqprelay.relay.configdb;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.amqprelay.client.couch.Revisions;
import io.amqprelay.config.ConfigMerge;
import io.amqprelay.message.json.Json;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Merges all live branches of the config document. The result lists the revisions that went into
 * it. So a branch that was merged and not deleted, or that has grown since, adds only what is new
 * in it, and cannot bring back a listener that was removed after the merge.
 */
final class MergedRevisions {
  private static final int MOST_LISTED = 20;

  private MergedRevisions() {}

  /**
   * The document to write over the winning revision; empty if there is none.
   *
   * @param content an earlier revision, or null if it cannot be read any more
   */
  static ConfigMerge of(Revisions tree, Function<String, @Nullable ObjectNode> content) {
    List<ObjectNode> live = tree.live();
    if (live.size() < 2) {
      return new ConfigMerge(live.isEmpty() ? Json.object() : live.get(0), List.of());
    }
    ObjectNode winner = live.get(0);
    ObjectNode merged = winner;
    Set<String> included = includedIn(winner, tree);
    TreeSet<String> listed = new TreeSet<>(Revisions.ORDER.reversed());
    listed.addAll(listedIn(winner, tree));
    List<String> warnings = new ArrayList<>();
    for (ObjectNode loser : live.subList(1, live.size())) {
      if (!included.contains(Revisions.of(loser))) {
        Set<String> theirs = includedIn(loser, tree);
        ObjectNode ancestor =
            theirs.stream()
                .filter(included::contains)
                .max(Revisions.ORDER)
                .map(content)
                .orElse(null);
        if (ancestor == null) {
          warnings.add("their common ancestor cannot be read, so nothing is taken as removed");
        }
        ConfigMerge merge = ConfigMerge.of(ancestor, merged, loser);
        merged = merge.document();
        warnings.addAll(merge.warnings());
        included.addAll(theirs);
        listed.add(Revisions.of(loser));
        listed.addAll(listedIn(loser, tree));
      }
    }
    for (String key : List.of("_id", "_rev", "_attachments")) {
      if (winner.has(key)) {
        merged.set(key, winner.get(key));
      }
    }
    ArrayNode list = merged.putArray(ConfigMerge.MERGED);
    listed.stream().limit(MOST_LISTED).forEach(list::add);
    return new ConfigMerge(merged, warnings);
  }

  /** The revisions whose changes a leaf has. */
  private static Set<String> includedIn(ObjectNode leaf, Revisions tree) {
    Set<String> included = new HashSet<>(tree.history(Revisions.of(leaf)));
    listedIn(leaf, tree).forEach(revision -> included.addAll(tree.history(revision)));
    return included;
  }

  private static List<String> listedIn(ObjectNode leaf, Revisions tree) {
    return leaf.path(ConfigMerge.MERGED)
        .valueStream()
        .map(JsonNode::asText)
        .filter(revision -> !tree.history(revision).isEmpty())
        .toList();
  }
}
