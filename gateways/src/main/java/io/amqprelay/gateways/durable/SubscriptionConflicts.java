package io.amqprelay.gateways.durable;

import static io.amqprelay.gateways.durable.SubscriptionDocument.LAST_FAILURE;
import static io.amqprelay.gateways.durable.SubscriptionDocument.MERGED_TOKENS;
import static io.amqprelay.gateways.durable.SubscriptionDocument.TOKEN;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.amqprelay.client.couch.CouchException;
import io.amqprelay.client.couch.Database;
import io.amqprelay.client.couch.Revisions;
import io.amqprelay.message.json.Json;
import java.util.List;
import java.util.TreeSet;

/**
 * Resolves the conflicts of a subscription's document in a replicated database. Any number of
 * relays may do so at once.
 */
final class SubscriptionConflicts {
  private SubscriptionConflicts() {}

  /** What the deletion of an unsubscribe holds. That of a merged revision has no token. */
  static ObjectNode deletionOf(SubscriptionDocument ended) {
    return Json.object().put(TOKEN, ended.token());
  }

  /** Reads from a quorum, and returns the tree once it has one live branch at most. */
  static Revisions resolve(Database db, String id) {
    while (true) {
      Revisions tree = db.quorumReads().read(id, Revisions.NONE);
      List<ObjectNode> ended = ended(tree);
      if (!ended.isEmpty()) {
        deleteUnlessChanged(db, ended.get(0));
      } else if (tree.liveIds().size() > 1) {
        db.readResolved(id, SubscriptionConflicts::merge);
      } else {
        return tree;
      }
    }
  }

  /** The live branches that were unsubscribed on another. CouchDB prefers them to the deletion. */
  static List<ObjectNode> ended(Revisions tree) {
    List<String> tokens =
        tree.leaves().stream()
            .filter(leaf -> leaf.path("_deleted").asBoolean() && leaf.has(TOKEN))
            .map(leaf -> leaf.path(TOKEN).asText())
            .toList();
    return tree.live().stream().filter(it -> tokens.contains(it.path(TOKEN).asText())).toList();
  }

  private static void deleteUnlessChanged(Database db, ObjectNode branch) {
    try {
      db.delete(branch);
    } catch (CouchException e) {
      if (!e.isConflict() && !e.isMissing()) {
        throw e;
      }
    }
  }

  /**
   * Keeps the queues of both. The least token's gets the new events, so relays that have seen
   * different merges never unbind all the queues between them.
   */
  static ObjectNode merge(ObjectNode winner, ObjectNode loser) {
    TreeSet<String> tokens = new TreeSet<>(SubscriptionDocument.read(winner).tokens());
    tokens.addAll(SubscriptionDocument.read(loser).tokens());
    // A subscribe leaves no failure, and the record of a failure must not undo a subscribe.
    ObjectNode merged = winner.has(LAST_FAILURE) && !loser.has(LAST_FAILURE) ? loser : winner;
    merged.put(TOKEN, tokens.pollFirst());
    if (!tokens.isEmpty()) {
      ArrayNode others = merged.putArray(MERGED_TOKENS);
      tokens.forEach(others::add);
    }
    return merged;
  }
}
