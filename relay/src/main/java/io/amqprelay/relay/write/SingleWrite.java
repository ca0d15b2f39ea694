package io.amqprelay.relay.write;

import io.amqprelay.client.connect.ServerException;
import io.amqprelay.client.couch.Database;
import io.amqprelay.message.document.NewDocument;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Writes one document at once and outside any batch, by the rules that hold for batches. */
public final class SingleWrite {
  private SingleWrite() {}

  /**
   * Returns CouchDB's reason if it does not take the document; null once it holds it.
   *
   * @throws ServerException if that is not known
   */
  public static @Nullable String to(Database db, NewDocument document) {
    BulkAnswer answer = new CouchDestination(db, RelayObserver.NONE).send(List.of(document));
    RowOutcome outcome = RowClassifier.classify(List.of(document.id()), answer).get(0);
    if (outcome.kind() == RowOutcome.Kind.UNCONFIRMED) {
      throw answer instanceof BulkAnswer.Failure failure
          ? failure.error()
          : new ServerException(outcome.reason());
    }
    return outcome.isStored() ? null : outcome.reason();
  }
}
