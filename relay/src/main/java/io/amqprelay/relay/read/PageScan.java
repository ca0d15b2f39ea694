package io.amqprelay.relay.read;

import com.fasterxml.jackson.databind.JsonNode;
import io.amqprelay.client.couch.DatabaseQueries;
import io.amqprelay.message.where.Verdict;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Fills one page by reading the candidates' documents, and knows when to stop. Not thread-safe. */
final class PageScan {
  private static final int SCAN_BYTES = 64 << 20;
  private static final long SMALL_BYTES = 32 << 10;

  /** Enough for the default page, and to see how large the documents are. */
  private static final int FIRST_BATCH = 10;

  private final FeedQuery query;
  private final CandidateMerge candidates;
  private final DocumentBuffer found = new DocumentBuffer();
  private final Deque<Candidate> batch = new ArrayDeque<>();
  private @Nullable Cursor last;
  private int scanned;
  private int fetched;
  private int unjudged;
  private long bytes;

  PageScan(FeedQuery query, CandidateMerge candidates) {
    this.query = query;
    this.candidates = candidates;
  }

  Feeds.Page read() {
    while (!mustStop() && candidates.peek() != null) {
      fillBatch();
      List<String> ids =
          batch.stream().filter(Candidate::possible).map(it -> it.position().id()).toList();
      if (!ids.isEmpty()) {
        fetch(batch.element().database().db().queries(), ids);
      }
      passImpossible();
      if (!batch.isEmpty() && !mustStop()) {
        throw new IllegalStateException("CouchDB gave fewer rows than it was asked for");
      }
    }
    boolean hasMore = !batch.isEmpty() || candidates.peek() != null;
    return new Feeds.Page(
        List.copyOf(found.documents()),
        hasMore ? last : null,
        scanned,
        hasMore && !isFull(),
        unjudged);
  }

  private void fetch(DatabaseQueries queries, List<String> ids) {
    if (documentsAreSmall()) {
      queries.smallDocumentsWithIds(ids, this::take);
    } else {
      queries.documentsWithIds(ids, this::take);
    }
  }

  /** As far as those that were read so far show. */
  private boolean documentsAreSmall() {
    return bytes < fetched * SMALL_BYTES;
  }

  private boolean isFull() {
    return found.documents().size() == query.limit() || found.isFull();
  }

  private boolean mustStop() {
    return isFull() || scanned == Feeds.SCAN_LIMIT || bytes >= SCAN_BYTES;
  }

  /** Takes what the page lacks, or more once many have been read in vain, all of one database. */
  private void fillBatch() {
    int size = found.documents().size();
    int most = fetched == 0 ? FIRST_BATCH : Feeds.PAGE_LIMIT;
    int wanted = Math.min(most, Math.max(query.limit() - size, 2 * (fetched - size)));
    while (wanted > 0 && scanned + batch.size() < Feeds.SCAN_LIMIT) {
      Candidate next = candidates.peek();
      if (next == null
          || !(batch.isEmpty() || next.database().equals(batch.element().database()))) {
        return;
      }
      candidates.advance();
      batch.add(next);
      wanted -= next.possible() ? 1 : 0;
    }
  }

  private void passImpossible() {
    while (!batch.isEmpty() && !batch.element().possible()) {
      pass();
    }
  }

  private Candidate pass() {
    Candidate candidate = batch.remove();
    last = candidate.position();
    scanned++;
    return candidate;
  }

  /** Returns whether to read on. */
  private boolean take(JsonNode document) {
    if (mustStop()) {
      return false;
    }
    passImpossible();
    Candidate candidate = pass();
    fetched++;
    bytes += DocumentBuffer.weigh(document);
    if (query.selection().conditions().readBody()) {
      bytes += document.at("/_attachments/body/length").asLong();
    }
    // A document whose seq has changed has a candidate at its new place too.
    if (document.path("seq").asLong() == candidate.position().seq()) {
      Verdict verdict = Feeds.judge(query.selection(), document, candidate.database().db());
      // The limit on one evaluation would still allow a page hours of them.
      bytes += verdict.cost();
      unjudged += verdict.failure() == null ? 0 : 1;
      if (verdict.matches()) {
        found.add(query.selection().visiblePart(document));
      }
    }
    return true;
  }
}
