package io.amqprelay.client.couch;

import static io.amqprelay.client.couch.CouchHttpClient.DOCUMENT_TIMEOUT;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.amqprelay.client.concurrent.Deadline;
import io.amqprelay.message.document.NewDocument;
import io.amqprelay.message.json.Json;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.http.HttpResponse;
import org.jspecify.annotations.Nullable;

/**
 * The bulk writes to one database. With a status of 201, a write quorum holds each document whose
 * row has a revision or a conflict. Thread-safe; each method throws {@link CouchException}.
 *
 * <p>CouchDB alone does not promise that for a conflict: it answers 201 when the only copy that is
 * alive has the document. So on a cluster each request carries {@link QuorumProbes}. And CouchDB's
 * main branch reports the first copy's conflict without asking the others, so each conflict is also
 * looked up.
 */
public final class BulkWrites {
  /** Longer than a CouchDB cluster takes by default to give up a node that is silent. */
  private static final Duration SILENT_NODE = Duration.ofSeconds(90);

  private final CouchHttpClient http;
  private final String path;
  private final IdLookUps lookUps;
  private volatile @Nullable QuorumProbes probes;
  private volatile Deadline lookUpFirstUntil = Deadline.now();

  /** A status below 300, and the rows that came with it. Only a 201 confirms them. */
  public record Response(int status, List<JsonNode> rows) {}

  BulkWrites(CouchHttpClient http, String path) {
    this.http = http;
    this.path = path;
    lookUps = new IdLookUps(http, path);
  }

  /** Sends new documents to {@code _bulk_docs}. */
  public Response write(List<NewDocument> documents, Duration timeout) {
    QuorumProbes known = probes();
    try {
      if (!known.replicated()) {
        return post(documents, timeout);
      }
      return lookUpFirstUntil.passed()
          ? postAndConfirm(documents, known, timeout)
          : lookUpAndPost(documents, known.withNewIds(), timeout);
    } catch (CouchException e) {
      if (e.isTimeout()) {
        lookUpFirstUntil = Deadline.in(SILENT_NODE);
      }
      throw e;
    }
  }

  /** Sends deletions, each with its {@code _rev}. A conflict in a row confirms nothing. */
  public Response delete(List<NewDocument> deletions, Duration timeout) {
    QuorumProbes known = probes();
    return known.replicated()
        ? postWithProbes(deletions, known, timeout)
        : post(deletions, timeout);
  }

  /** Throws unless a write quorum of every shard takes a write now. */
  public void probe(Duration timeout) {
    postWithProbes(List.of(), probes(), timeout);
  }

  /**
   * Has a write quorum hold revisions that were read with {@code revs=true}, as replication would.
   * A copy ignores a revision that it has, and a copy that lacks the attachments fails the request.
   */
  public void replicate(List<? extends JsonNode> revisions) {
    ObjectNode body = Json.object().put("new_edits", false);
    body.putArray("docs").addAll(revisions);
    // CouchDB answers 201 however few copies took the write, and lists only the failures.
    probe(DOCUMENT_TIMEOUT);
    JsonNode row = http.json(http.upload(path + "_bulk_docs", body, DOCUMENT_TIMEOUT)).path(0);
    if (row.has("error")) {
      int status = row.path("error").asText().matches("forbidden|unauthorized") ? 403 : 500;
      String reason = CouchException.reasonIn(row);
      throw new CouchException(status, reason, http + " refused a revision: " + reason, null);
    }
    probe(DOCUMENT_TIMEOUT);
  }

  /** An id in each shard, which no stored document has. */
  public List<String> probeIds() {
    return probes().documents().stream().map(NewDocument::id).toList();
  }

  /** Whether the database has several copies. Only the first call asks CouchDB. */
  public boolean isReplicated() {
    return probes().replicated();
  }

  /**
   * Whether the database is known to have several copies, without a request: false until the
   * database has been opened.
   */
  public boolean isKnownToBeReplicated() {
    QuorumProbes known = probes;
    return known != null && known.replicated();
  }

  /** Reads the shards anew, and returns whether the database exists. */
  boolean readShards() {
    probes = null;
    try {
      probes();
      return true;
    } catch (CouchException e) {
      if (e.isMissingDatabase()) {
        return false;
      }
      throw e;
    }
  }

  private QuorumProbes probes() {
    QuorumProbes known = probes;
    if (known == null) {
      known = QuorumProbes.of(http.get(path + "_shards"));
      if (known.documents().isEmpty()) {
        throw new CouchException(200, "", http + " names no shards; check the URL", null);
      }
      probes = known;
    }
    return known;
  }

  /**
   * A write with a conflict waits for every copy, also one on a silent node. A read ends as soon as
   * a quorum agrees, or else once every living copy has answered; the probes before and after the
   * read show that the living copies are a quorum.
   */
  private Response lookUpAndPost(
      List<NewDocument> documents, QuorumProbes fresh, Duration timeout) {
    Set<String> existing = lookUp(documents.stream().map(NewDocument::id).toList(), fresh, timeout);
    List<NewDocument> missing =
        documents.stream().filter(it -> !existing.contains(it.id())).toList();
    Iterator<JsonNode> written = postAndConfirm(missing, fresh, timeout).rows().iterator();
    List<JsonNode> rows = new ArrayList<>();
    for (NewDocument document : documents) {
      rows.add(
          existing.contains(document.id())
              ? Json.object().put("id", document.id()).put("error", "conflict")
              : written.next());
    }
    return new Response(201, rows);
  }

  /** The ids whose documents the database holds, as surely as a conflict in a write would show. */
  public Set<String> held(List<String> ids, Duration timeout) {
    if (!isReplicated()) {
      return lookUps.existing(lookUps.onOneCopy(ids, timeout), timeout);
    }
    Set<String> found = lookUps.existing(lookUps.onAnyCopy(ids, timeout), timeout);
    return heldByQuorum(List.copyOf(found), timeout);
  }

  private Set<String> heldByQuorum(List<String> ids, Duration timeout) {
    if (ids.isEmpty()) {
      return Set.of();
    }
    QuorumProbes fresh = probes().withNewIds();
    Set<String> found = lookUp(ids, fresh, timeout);
    postWithProbes(List.of(), fresh, timeout);
    return found;
  }

  /**
   * The ids that one copy has, deleted or not. The result is a hint: that copy may be behind the
   * others.
   */
  public List<String> likelyHeld(List<String> ids, Duration timeout) {
    return lookUps.onOneCopy(ids, timeout);
  }

  /**
   * The ids of which no living copy has a document, not even a deleted one. It throws where CouchDB
   * cannot tell.
   */
  public List<String> unknown(List<String> ids) {
    Duration timeout = SILENT_NODE;
    List<String> unknown = new ArrayList<>(ids);
    if (!unknown.isEmpty()) {
      unknown.removeAll(Set.copyOf(lookUps.onOneCopy(unknown, timeout)));
    }
    return unknown.isEmpty() ? unknown : lookUps.onNoCopy(unknown, timeout);
  }

  /**
   * The read may go to a node that is cut off and has the only copy of a document. So the read
   * counts only if it also finds probes that a quorum has just taken. The caller's next write
   * deletes the probes.
   */
  private Set<String> lookUp(List<String> ids, QuorumProbes fresh, Duration timeout) {
    // After a timeout the client has moved to the next node, which may be the silent one.
    postWithProbes(List.of(), fresh.readable(), timeout.dividedBy(4));
    List<String> probeIds = fresh.documents().stream().map(NewDocument::id).toList();
    Set<String> found =
        lookUps.existing(Stream.concat(ids.stream(), probeIds.stream()).toList(), timeout);
    if (!found.containsAll(probeIds)) {
      String reason = "a node is cut off from the write quorum";
      throw new CouchException(200, reason, http + ": " + reason, null);
    }
    return ids.stream().filter(found::contains).collect(Collectors.toSet());
  }

  /** CouchDB copies a document to the nodes that lack it, so a later attempt is confirmed. */
  private Response postAndConfirm(
      List<NewDocument> documents, QuorumProbes known, Duration timeout) {
    Response response = postWithProbes(documents, known, timeout);
    List<String> conflicts =
        response.rows().stream()
            .filter(row -> row.path("error").asText().equals("conflict"))
            .map(row -> row.path("id").asText())
            .toList();
    if (!heldByQuorum(conflicts, timeout).containsAll(conflicts)) {
      String reason = "a document exists, but no write quorum holds it yet";
      throw new CouchException(response.status(), reason, http + ": " + reason, null);
    }
    return response;
  }

  /** Returns the documents' own rows. */
  private Response postWithProbes(
      List<NewDocument> documents, QuorumProbes known, Duration timeout) {
    List<NewDocument> all = Stream.concat(documents.stream(), known.documents().stream()).toList();
    Response response = post(all, timeout);
    List<JsonNode> rows = response.rows();
    if (response.status() != 201
        || rows.size() != all.size()
        || !rows.stream().skip(documents.size()).allMatch(row -> row.path("ok").asBoolean())) {
      String reason = "the write is not confirmed";
      throw new CouchException(
          response.status(), reason, http + " answered " + response.status() + ": " + reason, null);
    }
    return new Response(201, rows.subList(0, documents.size()));
  }

  private Response post(List<NewDocument> documents, Duration timeout) {
    HttpResponse response =
        http.upload(path + "_bulk_docs", new BulkDocsEntity(documents), timeout);
    JsonNode rows = http.json(response);
    for (JsonNode row : rows) {
      // From 3.4 on, CouchDB's disk monitor refuses each document like this, under a 201.
      if (row.path("error").asText().equals("insufficient_storage")) {
        throw CouchException.answered(http.toString(), 507, CouchException.reasonIn(row));
      }
    }
    return new Response(
        response.getStatusLine().getStatusCode(),
        rows.isArray() ? rows.valueStream().toList() : List.of());
  }
}
