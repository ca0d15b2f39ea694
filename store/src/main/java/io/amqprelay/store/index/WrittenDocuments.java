package io.amqprelay.store.index;

import com.fasterxml.jackson.databind.JsonNode;
import com.google.common.cache.Cache;
import com.google.common.cache.CacheBuilder;
import io.amqprelay.message.document.NewDocument;
import io.amqprelay.message.json.Json;
import io.amqprelay.store.changes.ChangeFeed;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The documents that this process has written lately. Indexing takes them from here, since reading
 * them back costs CouchDB as much as writing them did. A revision is a hash of the content, so a
 * document holds for any database. Thread-safe.
 */
public final class WrittenDocuments {
  private static final long MOST_BYTES = Math.min(128 << 20, Runtime.getRuntime().maxMemory() / 16);
  private static final int OVERHEAD_BYTES = 200;

  /** Longer than a backlog may put indexing off. */
  private static final Duration KEPT = Duration.ofMinutes(3);

  @SuppressWarnings("ArrayRecordComponent") // Never compared.
  private record Written(String revision, byte[] json) {}

  private final Cache<String, Written> byId =
      CacheBuilder.newBuilder()
          .concurrencyLevel(1)
          .expireAfterWrite(KEPT)
          .maximumWeight(MOST_BYTES)
          .<String, Written>weigher((id, it) -> OVERHEAD_BYTES + it.json.length)
          .build();

  /** Notes a bulk write by the rows that CouchDB answered it with. */
  public void add(List<NewDocument> documents, List<JsonNode> rows) {
    for (int i = 0; i < Math.min(documents.size(), rows.size()); i++) {
      NewDocument document = documents.get(i);
      JsonNode row = rows.get(i);
      if (row.has("rev")
          && !row.has("error")
          && row.path("id").asText().equals(document.id())
          && document.attachments().isEmpty()
          && document.json().length <= IndexEntry.BODY_BYTES) {
        byId.put(document.id(), new Written(row.path("rev").asText(), document.json()));
      }
    }
  }

  /** The document of a change; null if it is not held. */
  @Nullable JsonNode find(ChangeFeed.Change change) {
    Written written = byId.getIfPresent(change.id());
    return written != null && change.revisions().equals(List.of(written.revision))
        ? Json.read(written.json)
        : null;
  }

  /** Frees the memory of an idle process. */
  public void dropOld() {
    byId.cleanUp();
  }

  boolean isEmpty() {
    return byId.size() == 0;
  }

  void forget(List<String> ids) {
    byId.invalidateAll(ids);
  }
}
