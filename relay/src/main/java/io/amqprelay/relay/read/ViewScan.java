package io.amqprelay.relay.read;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.amqprelay.client.couch.DatabaseQueries;
import io.amqprelay.message.json.Json;
import java.util.ArrayDeque;
import java.util.Collection;
import java.util.Iterator;
import java.util.List;
import java.util.Queue;
import java.util.function.Predicate;

/**
 * Reads a page's range of a view whose keys start with a name and a {@code seq}: one of the index,
 * or {@code by_feed}.
 *
 * @param possible judges a row's value
 * @param check run after each request, and throws if its rows cannot be trusted
 */
record ViewScan(
    IndexedDatabase database,
    DatabaseQueries queries,
    DatabaseQueries.View view,
    PageRange range,
    Predicate<JsonNode> possible,
    Runnable check) {
  private static final int FEWEST_ROWS = 4;
  private static final int MOST_ROWS = 1_000;

  /** How many rows the first requests of all names may take together. */
  private static final int FIRST_ROWS = 10_000;

  /** The rows of each name, read as they are needed. One request starts them all. */
  List<Iterator<Candidate>> together(Collection<String> names, int wanted) {
    if (names.size() <= 1) {
      return apart(names, wanted);
    }
    List<Rows> all = start(names, wanted);
    List<JsonNode> answers = queries.several(view, all.stream().map(Rows::query).toList());
    for (int i = 0; i < all.size(); i++) {
      answers.get(i).forEach(all.get(i)::add);
      all.get(i).endRequest();
    }
    check.run();
    return List.copyOf(all);
  }

  /** The same by a request for each name, which holds one row at a time: for large values. */
  List<Iterator<Candidate>> apart(Collection<String> names, int wanted) {
    List<Rows> all = start(names, wanted);
    all.forEach(Rows::fill);
    return List.copyOf(all);
  }

  private List<Rows> start(Collection<String> names, int wanted) {
    // One more row is the cursor's own, one shows that there are more, and one that it is no
    // repeat.
    int rows = Math.min(wanted + 3, FIRST_ROWS / Math.max(1, names.size()));
    return names.stream().map(name -> new Rows(name, Math.max(FEWEST_ROWS, rows))).toList();
  }

  /** The rows of one name. Not thread-safe. */
  private final class Rows implements Iterator<Candidate> {
    private final ObjectNode query = Json.object();
    private final Queue<Candidate> read = new ArrayDeque<>();
    private int limit;
    private int received;
    private boolean moved;
    private boolean ended;

    Rows(String name, int limit) {
      this.limit = limit;
      ArrayNode low = Json.array().add(name).add(range.least());
      ArrayNode high = Json.array().add(name).add(range.most() + 1);
      query.put("reduce", false).put("descending", range.descending());
      query.set("startkey", range.descending() ? high : low);
      query.set("endkey", range.descending() ? low : high);
    }

    ObjectNode query() {
      return query.deepCopy().put("limit", limit);
    }

    /** The next request starts at this row and not after it, since the row may be gone by then. */
    void add(JsonNode row) {
      received++;
      JsonNode key = row.path("key");
      if (!key.equals(query.get("startkey"))
          || !row.path("id").equals(query.get("startkey_docid"))) {
        moved = true;
        query.<ObjectNode>set("startkey", key).set("startkey_docid", row.path("id"));
        Cursor position =
            new Cursor(key.path(1).asLong(), (key.has(2) ? key.path(2) : row.path("id")).asText());
        if (range.contains(position)) {
          read.add(new Candidate(position, possible.test(row.path("value")), database));
        }
      }
    }

    void endRequest() {
      ended = received < limit;
      // A document that lists one feed very often can fill a request with equal rows.
      limit = moved ? Math.min(MOST_ROWS, 4 * limit) : 2 * limit;
      received = 0;
      moved = false;
    }

    void fill() {
      while (read.isEmpty() && !ended) {
        queries.rowsOf(view, query(), this::add);
        endRequest();
        check.run();
      }
    }

    @Override
    public boolean hasNext() {
      fill();
      return !read.isEmpty();
    }

    @Override
    public Candidate next() {
      return read.remove();
    }
  }
}
