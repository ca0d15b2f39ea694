package io.amqprelay.relay.index;

import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.amqprelay.client.concurrent.Deadline;
import io.amqprelay.message.document.NewDocument;
import io.amqprelay.message.json.Json;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The entries of the documents that this process wrote last. They spare CouchDB reading those
 * documents again, which is half of what indexing costs it. A revision is a hash of the content, so
 * an entry holds for any database. Thread-safe.
 */
public final class RecentWrites {
  private static final Logger log = LoggerFactory.getLogger(RecentWrites.class);

  private static final long MAX_BYTES = Math.min(48 << 20, Runtime.getRuntime().maxMemory() / 32);
  private static final int OVERHEAD_BYTES = 64;
  private static final Duration KEPT = Duration.ofMinutes(3);
  private static final Set<String> FIELDS = Set.of("feed", "seq", "properties");

  /** Batches this large mean that a backlog is draining. */
  private static final int BACKLOG_BATCH = 100;

  private static final Duration QUIET_AFTER_BACKLOG = Duration.ofSeconds(1);

  private static final Duration EAGER_AFTER_SLOW_QUERY = Duration.ofSeconds(30);

  private record Write(IndexEntry entry, long revision, Deadline expiry) {}

  private final Map<String, Write> writes = new LinkedHashMap<>();
  private long bytes;
  private Deadline quiet = Deadline.now();
  private Deadline eager = Deadline.now();

  /** Notes a bulk write by the rows that CouchDB answered it with. */
  public void add(List<NewDocument> documents, List<JsonNode> rows) {
    Deadline expiry = Deadline.in(KEPT);
    List<Write> batch = new ArrayList<>();
    for (int i = 0; i < Math.min(documents.size(), rows.size()); i++) {
      NewDocument document = documents.get(i);
      JsonNode row = rows.get(i);
      if (row.has("rev") && !row.has("error") && row.path("id").asText().equals(document.id())) {
        try {
          batch.add(new Write(entry(document), hash(row.path("rev").asText()), expiry));
        } catch (IOException e) {
          log.debug("the indexer will read {} from CouchDB", document.id(), e);
        }
      }
    }
    keep(batch, documents.size() >= BACKLOG_BATCH);
  }

  private static IndexEntry entry(NewDocument document) throws IOException {
    ObjectNode fields = Json.object();
    try (JsonParser parser = Json.MAPPER.createParser(document.json())) {
      parser.nextToken();
      for (String key = parser.nextFieldName(); key != null; key = parser.nextFieldName()) {
        parser.nextToken();
        if (FIELDS.contains(key)) {
          fields.set(key, parser.readValueAsTree());
        }
        if (fields.size() == FIELDS.size()) {
          break;
        }
        parser.skipChildren();
      }
    }
    return IndexEntry.of(document.id(), fields);
  }

  private static long hash(String revision) {
    return revision.chars().asLongStream().reduce(0, (hash, next) -> hash * 1_000_003 + next);
  }

  private synchronized void keep(List<Write> batch, boolean backlog) {
    if (backlog) {
      quiet = Deadline.in(QUIET_AFTER_BACKLOG);
    }
    for (Write write : batch) {
      Write replaced = writes.put(write.entry().id(), write);
      bytes += weigh(write) - (replaced == null ? 0 : weigh(replaced));
    }
    forgetOld();
  }

  private static long weigh(Write write) {
    return OVERHEAD_BYTES + write.entry().weight();
  }

  synchronized void forgetOld() {
    for (Iterator<Write> oldest = writes.values().iterator(); oldest.hasNext(); ) {
      Write write = oldest.next();
      if (bytes <= MAX_BYTES && !write.expiry().passed()) {
        return;
      }
      bytes -= weigh(write);
      oldest.remove();
    }
  }

  synchronized @Nullable IndexEntry find(String id, String revision) {
    Write write = writes.get(id);
    return write != null && write.revision() == hash(revision) ? write.entry() : null;
  }

  public synchronized int size() {
    return writes.size();
  }

  synchronized boolean isInBacklog() {
    return !quiet.passed();
  }

  /** A query had many changes to read. More of those would cost the drain more than indexing. */
  synchronized void noteSlowQuery() {
    eager = Deadline.in(EAGER_AFTER_SLOW_QUERY);
  }

  /** Whether a backlog is draining, and an index that is so far behind can wait for its end. */
  synchronized boolean canWait(long behind) {
    long capacity = writes.isEmpty() ? 0 : MAX_BYTES * writes.size() / bytes;
    return isInBacklog() && eager.passed() && behind < capacity / 2;
  }
}
