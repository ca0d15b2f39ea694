package io.amqprelay.client.couch;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * A document's tree of revisions. The tree has several branches once two writers have changed the
 * same revision through different nodes.
 *
 * @param leaves the last revision of each branch, deleted ones too, each with its {@code
 *     _revisions}. Callers must not change the nodes.
 */
public record Revisions(List<ObjectNode> leaves) {
  public static final Revisions NONE = new Revisions(List.of());

  /** CouchDB's order: the last one wins. */
  public static final Comparator<String> ORDER =
      Comparator.comparingLong(Revisions::generation).thenComparing(Comparator.naturalOrder());

  private static final String HISTORY = "_revisions";

  public static String of(JsonNode document) {
    return document.path("_rev").asText();
  }

  public static long generation(String revision) {
    return Long.parseLong(revision.substring(0, revision.indexOf('-')));
  }

  /** Copies of the leaves that are not deleted: the winner, and then its conflicts. */
  public List<ObjectNode> live() {
    return liveLeaves().map(leaf -> leaf.deepCopy().<ObjectNode>without(HISTORY)).toList();
  }

  public List<String> liveIds() {
    return liveLeaves().map(Revisions::of).toList();
  }

  private Stream<ObjectNode> liveLeaves() {
    return leaves.stream()
        .filter(leaf -> !leaf.path("_deleted").asBoolean())
        .sorted(Comparator.comparing(Revisions::of, ORDER.reversed()));
  }

  public Set<String> leafIds() {
    return leaves.stream().map(Revisions::of).collect(Collectors.toSet());
  }

  /** A revision and its ancestors, newest first; empty if the tree does not have it. */
  public List<String> history(String revision) {
    return leaves.stream()
        .map(Revisions::historyOf)
        .filter(branch -> branch.contains(revision))
        .map(branch -> branch.subList(branch.indexOf(revision), branch.size()))
        .findFirst()
        .orElse(List.of());
  }

  /**
   * Whether a leaf is this revision or descends from it. CouchDB remembers a branch's last 1,000
   * revisions, so any older revision counts as an ancestor.
   */
  public boolean includes(String revision) {
    return leaves.stream()
        .map(Revisions::historyOf)
        .anyMatch(
            branch ->
                branch.contains(revision)
                    || generation(revision) < generation(branch.get(branch.size() - 1)));
  }

  /** The tree that has the revisions of both. */
  public Revisions union(Revisions other) {
    Revisions added =
        new Revisions(other.leaves.stream().filter(leaf -> !includes(of(leaf))).toList());
    return new Revisions(
        Stream.concat(
                leaves.stream().filter(leaf -> added.history(of(leaf)).isEmpty()),
                added.leaves.stream())
            .toList());
  }

  /** The tree after {@code saved} was written over the revision {@code parent}. */
  public Revisions withChild(String parent, ObjectNode saved) {
    ObjectNode leaf = saved.deepCopy();
    ArrayNode ids = leaf.putObject(HISTORY).put("start", generation(of(saved))).putArray("ids");
    Stream.concat(Stream.of(of(saved)), history(parent).stream())
        .forEach(revision -> ids.add(revision.substring(revision.indexOf('-') + 1)));
    return union(new Revisions(List.of(leaf)));
  }

  private static List<String> historyOf(JsonNode leaf) {
    long generation = generation(of(leaf));
    List<String> history = new ArrayList<>();
    for (JsonNode hash : leaf.path(HISTORY).path("ids")) {
      history.add((generation - history.size()) + "-" + hash.asText());
    }
    return history.isEmpty() ? List.of(of(leaf)) : history;
  }
}
