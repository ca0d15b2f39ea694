package io.amqprelay.relay.write;

import io.amqprelay.message.document.NewDocument;
import io.amqprelay.relay.periods.RepeatSearch;
import java.time.Instant;

/** A document, with the time of its {@code seq} and how far to look for an earlier copy. */
record DatedDocument(NewDocument document, Instant time, RepeatSearch.Scope scope) {
  String id() {
    return document.id();
  }
}
