package io.amqprelay.relay.index;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.amqprelay.client.couch.DatabaseQueries;
import io.amqprelay.message.json.Json;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The views over the segments. CouchDB builds each design document apart, so a query waits only for
 * what it needs. The public ones have the key {@code [name, seq, document id, segment]}, and keep
 * the rows of messages that have since been changed or deleted.
 */
public enum IndexView {
  /** The name is a feed. */
  BY_FEED(
      "feeds",
      null,
      """
      doc.entries.forEach(function (e) {
        e[2].forEach(function (feed) { emit([feed, e[1], e[0], doc.number], null); });
      });"""),

  /** The name is a {@link #prefix}, and the value lists the message's feeds that start with it. */
  BY_PREFIX(
      "prefixes",
      null,
      """
      doc.entries.forEach(function (e) {
        var under = Object.create(null);
        e[2].forEach(function (feed) {
          for (var words = 0, end = 0; words <= 3 && (words === 0 || end > 0); words++) {
            var prefix = feed.substring(0, end);
            (under[prefix] = under[prefix] || []).push(feed);
            end = feed.indexOf('.', end) + 1;
          }
        });
        for (var name in under) { emit([name, e[1], e[0], doc.number], under[name]); }
      });"""),

  /** The value lists the message's feeds. */
  BY_CORRELATION_ID(
      "ids",
      null,
      """
      doc.entries.forEach(function (e) {
        if (e[3] !== null) { emit([e[3], e[1], e[0], doc.number], e[2]); }
      });"""),

  /** The value lists the message's feeds. */
  BY_MESSAGE_ID(
      "ids",
      null,
      """
      doc.entries.forEach(function (e) {
        if (e[4] !== null) { emit([e[4], e[1], e[0], doc.number], e[2]); }
      });"""),

  /** The segments' tags by their numbers. */
  TAGS("feeds", "_sum", "emit(doc.number, doc.tag);"),

  /** By {@code [feed, segment]}, what the segment changes of the feed's count. */
  COUNTS(
      "counts",
      "_sum",
      """
      var counts = Object.create(null);
      function add(feed, n) { counts['.' + feed] = (counts['.' + feed] || 0) + n; }
      doc.entries.forEach(function (e) { e[2].forEach(function (feed) { add(feed, 1); }); });
      doc.removed.forEach(function (pair) { add(pair[0], -pair[1]); });
      for (var key in counts) { emit([key.substring(1), doc.number], counts[key]); }"""),

  /** By a document's id, {@code [segment, entry]}. */
  BY_DOCUMENT(
      "documents", null, "doc.entries.forEach(function (e) { emit(e[0], [doc.number, e]); });");

  /** As in the function of {@link #BY_PREFIX}. */
  private static final int PREFIX_WORDS = 3;

  private final String design;
  private final @Nullable String reduce;
  private final String body;

  IndexView(String design, @Nullable String reduce, String body) {
    this.design = "_design/index-" + design;
    this.reduce = reduce;
    this.body = body;
  }

  /** The name in {@link #BY_PREFIX} of the feeds that have these words and then further ones. */
  public static String prefix(List<String> words) {
    return String.join("", words.stream().limit(PREFIX_WORDS).map(word -> word + ".").toList());
  }

  /** On a cluster, all of these read the same copy, so that {@link #TAGS} speaks for the others. */
  public DatabaseQueries.View view() {
    return new DatabaseQueries.View(
        design, name().toLowerCase(Locale.ROOT), Map.of("stable", "true"));
  }

  /** The design documents by their ids. The indexer chooses when they are built. */
  static Map<String, ObjectNode> designs() {
    Map<String, ObjectNode> designs = new LinkedHashMap<>();
    for (IndexView each : values()) {
      ObjectNode code =
          designs
              .computeIfAbsent(
                  each.design,
                  id -> Json.object().put("language", "javascript").put("autoupdate", false))
              .withObjectProperty("views")
              .putObject(each.view().name())
              .put(
                  "map",
                  "function (doc) {\n  if (!doc.number) { return; }\n" + each.body.indent(2) + "}");
      code.putObject("options").put("collation", "raw");
      if (each.reduce != null) {
        code.put("reduce", each.reduce);
      }
    }
    return designs;
  }
}
