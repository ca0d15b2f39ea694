package io.amqprelay.store;

import io.amqprelay.message.select.MessageContent;
import java.util.List;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * The states of a store's dead letters. They are kept beside the messages, which never change.
 * Thread-safe.
 */
public interface DeadLetterStates {
  /** Reads the changes that were made since the last call, by any process. */
  void refresh();

  /** As of the last {@link #refresh}. */
  DeadLetterState of(MessageContent message);

  /** The change that gave a message its state; null if there was none. It may take a request. */
  @Nullable StateChange lastChange(MessageContent message);

  /**
   * Changes at once the state of those messages whose present state passes a test, and returns
   * them. They must be a page's worth at most.
   */
  <M extends MessageContent> List<M> change(
      List<M> messages, Predicate<M> test, StateChange change);
}
