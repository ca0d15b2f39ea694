package io.amqprelay.client.couch;

import static io.amqprelay.client.couch.CouchHttpClient.DOCUMENT_TIMEOUT;
import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.amqprelay.message.json.Json;
import java.net.URLEncoder;
import java.util.List;
import java.util.Set;
import java.util.UUID;
import org.apache.http.HttpEntity;
import org.apache.http.entity.ByteArrayEntity;
import org.apache.http.entity.ContentType;
import org.jspecify.annotations.Nullable;

/**
 * Reads of a replicated database that never go backwards. A plain read is answered by whatever
 * copies are alive, so it can be older than a confirmed write, and it hides conflicts. Thread-safe;
 * each method throws {@link CouchException}.
 */
public final class QuorumReads {
  private final CouchHttpClient http;
  private final String path;
  private final BulkWrites writes;

  QuorumReads(CouchHttpClient http, String path, BulkWrites writes) {
    this.http = http;
    this.path = path;
    this.writes = writes;
  }

  /**
   * Every branch of a document. Probes before and after show that a quorum answered. Each leaf that
   * is new, or that the copies have lost, is written to the copies unchanged. A quorum then holds
   * the leaf, and the next read by any relay finds it.
   *
   * @param seen what an earlier call returned, which the result includes
   */
  public Revisions read(String id, Revisions seen) {
    probe(id);
    Revisions read = leaves(id, "&revs=true");
    Revisions all = read.union(seen);
    Set<String> held = read.leafIds();
    Set<String> known = seen.leafIds();
    replicate(
        all.leaves().stream()
            .filter(it -> !held.contains(Revisions.of(it)) || !known.contains(Revisions.of(it)))
            .toList());
    probe(id);
    return all;
  }

  /**
   * Stores a document as a child of its {@code _rev}, even if that revision has a child already. A
   * later {@link #read} shows whether the write was taken.
   *
   * @return the new revision
   */
  public String writeBranch(Revisions tree, ObjectNode document) {
    String parent = Revisions.of(document);
    String revision =
        (Revisions.generation(parent) + 1) + "-" + UUID.randomUUID().toString().replace("-", "");
    replicate(
        tree.withChild(parent, document.deepCopy().put("_rev", revision)).leaves().stream()
            .filter(leaf -> Revisions.of(leaf).equals(revision))
            .toList());
    return revision;
  }

  /** Whether the copies that answer have just these leaves. One small request. */
  public boolean isUnchanged(String id, Revisions seen) {
    return leaves(id, "").leafIds().equals(seen.leafIds());
  }

  /** Whether the copies that answer have several live branches. One small request. */
  boolean hasConflicts(String id) {
    return leaves(id, "").liveIds().size() > 1;
  }

  /** An earlier revision; null if compaction has dropped its content. */
  public @Nullable ObjectNode revision(String id, String revision) {
    return get(id, "rev=" + URLEncoder.encode(revision, UTF_8)) instanceof ObjectNode document
        ? document
        : null;
  }

  /** Whether the node that answers is connected to most of a cluster of several nodes. */
  public boolean reachesMajority() {
    JsonNode membership = http.get("/_membership");
    int nodes = membership.path("cluster_nodes").size();
    return nodes > 1 && 2 * membership.path("all_nodes").size() > nodes;
  }

  private void probe(String id) {
    try {
      writes.probe(DOCUMENT_TIMEOUT);
    } catch (CouchException e) {
      if (e.status() != 202) {
        throw e;
      }
      String message = "waiting for a quorum to read the document " + id + ": " + e.getMessage();
      throw new CouchException(e.status(), e.reason(), message, e);
    }
  }

  /** Unlike {@code conflicts=true}, this shows a branch that only one of the copies has. */
  private Revisions leaves(String id, String options) {
    return new Revisions(
        get(id, "open_revs=all" + options)
            .valueStream()
            .filter(row -> row.has("ok"))
            .map(row -> (ObjectNode) row.path("ok"))
            .toList());
  }

  private JsonNode get(String id, String query) {
    try {
      return http.get(path + URLEncoder.encode(id, UTF_8) + "?" + query);
    } catch (CouchException e) {
      if (e.isMissing() && !e.isMissingDatabase()) {
        return Json.array();
      }
      throw e;
    }
  }

  /**
   * A copy that has the revision ignores it. A copy that lacks the revision would refuse attachment
   * stubs.
   */
  private void replicate(List<ObjectNode> leaves) {
    if (!leaves.isEmpty()) {
      ObjectNode body = Json.object().put("new_edits", false);
      ArrayNode documents = body.putArray("docs");
      leaves.forEach(leaf -> documents.add(leaf.deepCopy().<ObjectNode>without("_attachments")));
      HttpEntity entity = new ByteArrayEntity(Json.bytes(body), ContentType.APPLICATION_JSON);
      http.json(http.upload(path + "_bulk_docs", entity, DOCUMENT_TIMEOUT));
    }
  }
}
