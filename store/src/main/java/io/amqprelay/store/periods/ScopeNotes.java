package io.amqprelay.store.periods;

import io.amqprelay.client.couch.Database;
import io.amqprelay.config.RetentionRule;
import io.amqprelay.message.document.DocumentIds;
import io.amqprelay.message.document.NewDocument;
import io.amqprelay.message.json.Json;
import io.amqprelay.store.NewMessage;
import io.amqprelay.store.periods.RepeatSearch.Scope;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Tells the leader the {@link Scope} with which a message was written, since its document does not
 * say whether it was a redelivery. A note is an empty local document that is named by the message's
 * {@code seq}, so it is in no view, count or changes feed, and goes with its period. Only periods
 * under an hour have notes: in longer ones, the scopes agree for as long as the leader watches.
 */
public final class ScopeNotes {
  private static final String PREFIX = "_local/amqp-relay-redelivered-";

  private ScopeNotes() {}

  /** The notes to write with these messages. The rule is null where retention is off. */
  public static List<NewMessage> of(List<NewMessage> messages, @Nullable RetentionRule rule) {
    if (rule == null || rule.period().compareTo(RepeatSearch.LONGEST_WINDOW) >= 0) {
      return List.of();
    }
    return messages.stream()
        .filter(it -> it.mayBeStored() && !DocumentIds.isOfTime(it.id()))
        .map(NewMessage::seq)
        .distinct()
        .map(
            seq ->
                new NewMessage(
                    NewDocument.of(Json.object().put("_id", PREFIX + seq), Map.of()), seq, false))
        .toList();
  }

  /** The scope of a message with an id of its own that this database holds. */
  public static Scope read(Database db, long seq) {
    return db.read(PREFIX + seq) == null ? Scope.NEAR : Scope.ALL;
  }
}
