package io.amqprelay.store.erase;

import static io.amqprelay.client.couch.AdminRequests.escape;
import static java.util.stream.Collectors.counting;
import static java.util.stream.Collectors.groupingBy;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.google.common.collect.Iterables;
import io.amqprelay.client.couch.AdminRequests;
import io.amqprelay.client.couch.CouchException;
import io.amqprelay.client.couch.Database;
import io.amqprelay.message.json.Json;
import io.amqprelay.store.index.IndexErasure;
import java.util.Collection;
import java.util.Collections;
import java.util.List;

/**
 * One database's purges, and the history that CouchDB keeps of them, which has each document's id.
 * From before the first purge until the files are rewritten, a local document says that an erasure
 * is unfinished. It holds only the history's usual limit.
 */
final class Purges {
  static final String UNFINISHED = "_local/amqp-relay-erase";
  private static final String LIMIT = "purged_infos_limit";

  /** CouchDB's default {@code max_document_id_number}. */
  private static final int PER_REQUEST = 100;

  private static final int TRIES = 3;

  private final Database db;
  private final AdminRequests couch;
  private final String path;
  private final long copiesOfEach;
  private final IndexErasure index;

  Purges(Database db, AdminRequests couch, List<ShardCopy> copies, IndexErasure index) {
    this.index = index;
    this.db = db;
    this.couch = couch;
    path = "/" + escape(db.name());
    copiesOfEach =
        Collections.max(copies.stream().collect(groupingBy(ShardCopy::name, counting())).values());
  }

  boolean areUnfinished() {
    return db.read(UNFINISHED) != null;
  }

  /** Until {@link #keepOnlyLast}, no compaction drops a purge that a view or a copy still needs. */
  void begin() {
    if (!areUnfinished()) {
      JsonNode usual = couch.get(path + "/_" + LIMIT);
      db.update(UNFINISHED, old -> old.has(LIMIT) ? old : old.set(LIMIT, usual));
    }
    setLimit(Integer.MAX_VALUE);
  }

  /** Purges the findings' revisions, and has the index follow. */
  void purge(List<ErasureScan.Finding> findings) {
    index.purge(
        findings.stream()
            .filter(it -> !it.revisions().isEmpty())
            .map(ErasureScan.Finding::id)
            .distinct()
            .toList(),
        () -> sendAll(findings));
  }

  private void sendAll(List<ErasureScan.Finding> findings) {
    ObjectNode request = Json.object();
    int size = 0;
    for (ErasureScan.Finding finding : findings) {
      for (String revision : finding.revisions()) {
        request.withArrayProperty(finding.id()).add(revision);
        if (++size % PER_REQUEST == 0) {
          send(request);
          request = Json.object();
        }
      }
    }
    if (!request.isEmpty()) {
      send(request);
    }
  }

  /**
   * Adds an entry that names no message to each shard's history. The history cannot be emptied: its
   * least limit is 1.
   */
  void purgeNothing() {
    index.purge(List.of(), () -> sendAll(withNoRevision(db.bulkWrites().probeIds())));
  }

  /** A view drops a document's rows at each purge of its id, even if that removes no revision. */
  void purgeFromViews(Collection<String> ids) {
    Iterables.partition(ids, 5 * PER_REQUEST).forEach(part -> purge(withNoRevision(part)));
  }

  private static List<ErasureScan.Finding> withNoRevision(List<String> ids) {
    List<String> noRevision = List.of("1-" + "0".repeat(32));
    return ids.stream()
        .map(id -> new ErasureScan.Finding(ErasureScan.Kind.OTHER, id, noRevision))
        .toList();
  }

  /** CouchDB 3.3 answers 500 if one copy got the purge from another before it got the request. */
  private void send(ObjectNode request) {
    for (int tried = 1; ; tried++) {
      try {
        couch.post(path + "/_purge?w=" + copiesOfEach, request);
        return;
      } catch (CouchException e) {
        if (e.status() != 500 || tried == TRIES) {
          throw e;
        }
      }
    }
  }

  /** Has the next compaction drop all of the history but its last entry. */
  void keepOnlyLast() {
    setLimit(1);
  }

  void finish() {
    JsonNode unfinished = db.read(UNFINISHED);
    if (unfinished != null) {
      setLimit(unfinished.required(LIMIT).asLong());
      db.delete(unfinished);
    }
  }

  private void setLimit(long limit) {
    couch.put(path + "/_" + LIMIT, Long.toString(limit));
  }
}
