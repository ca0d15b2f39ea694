package io.amqprelay.relay.couch;

import com.fasterxml.jackson.databind.JsonNode;

/**
 * What a bulk write answered for one document.
 *
 * @param reason CouchDB's error and reason; empty if it was written
 */
public record Row(Verdict verdict, String reason) {
  private static final Row WRITTEN = new Row(Verdict.WRITTEN, "");

  /** What a row means for its document. */
  public enum Verdict {
    WRITTEN,
    /** A document of that id is there already. */
    CONFLICT,
    /** A validation function said no. */
    REFUSED,
    /** It may or may not be there. */
    UNCONFIRMED
  }

  static Row read(JsonNode row) {
    if (!row.has("error") && row.has("rev")) {
      return WRITTEN;
    }
    Verdict verdict =
        switch (row.path("error").asText()) {
          case "conflict" -> Verdict.CONFLICT;
          case "forbidden", "unauthorized" -> Verdict.REFUSED;
          default -> Verdict.UNCONFIRMED;
        };
    return new Row(verdict, reason(row));
  }

  static String reason(JsonNode failure) {
    JsonNode reason = failure.path("reason");
    return failure.path("error").asText()
        + ": "
        + (reason.isContainerNode() ? reason.toString() : reason.asText());
  }

  /** Whether CouchDB holds a document of that id. */
  public boolean held() {
    return verdict == Verdict.WRITTEN || verdict == Verdict.CONFLICT;
  }
}
