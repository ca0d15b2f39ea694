package io.amqprelay.store;

import io.amqprelay.client.connect.ServerException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** Stores messages under their own ids. Thread-safe. */
public interface Appender {
  /** Hears that CouchDB has answered a write. It is called from any thread, and must not block. */
  interface Observer {
    Observer NONE = (documents, latency) -> {};

    void wrote(int documents, Duration latency);
  }

  String name();

  /** Creates the database and its view, unless they are known to exist. */
  void prepare();

  /**
   * Returns an outcome for each message, in their order. A failed request is an outcome too. The
   * messages' ids must differ.
   */
  List<AppendOutcome> append(List<NewMessage> messages);

  /** Throws unless the store takes a write now. It stores nothing. */
  void probe();

  /** How many bytes of documents the next batch should have at most. */
  long maxBatchBytes();

  /** Whether the last failure was for the login or its rights. */
  boolean deniesAccess();

  /** A {@code seq} at which a message that has expired can be stored. */
  long newSeq();

  /**
   * Prepares and appends, for a caller that does not retry. Of messages with one id, the first is
   * stored.
   *
   * @throws ServerException if an outcome is unconfirmed; it is safe to call again
   */
  default List<AppendOutcome> appendOrThrow(List<NewMessage> messages) {
    prepare();
    Map<String, NewMessage> distinct = new LinkedHashMap<>();
    messages.forEach(message -> distinct.putIfAbsent(message.id(), message));
    Iterator<AppendOutcome> written = append(List.copyOf(distinct.values())).iterator();
    Map<String, AppendOutcome> ofFirst = new HashMap<>();
    List<AppendOutcome> outcomes = new ArrayList<>();
    for (NewMessage message : messages) {
      AppendOutcome first = ofFirst.get(message.id());
      AppendOutcome outcome =
          first == null
              ? written.next()
              : first.isStored() ? new AppendOutcome(AppendOutcome.Kind.EXISTS, "") : first;
      if (outcome.kind() == AppendOutcome.Kind.UNCONFIRMED) {
        throw new ServerException(outcome.reason());
      }
      ofFirst.putIfAbsent(message.id(), outcome);
      outcomes.add(outcome);
    }
    return outcomes;
  }
}
