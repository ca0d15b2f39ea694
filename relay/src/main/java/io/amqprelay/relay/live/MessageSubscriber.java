package io.amqprelay.relay.live;

import io.amqprelay.message.select.Selection;
import java.util.List;

/** Takes the messages of a selection as they are stored. No method may block. */
public interface MessageSubscriber {
  Selection selection();

  /**
   * Takes some documents as JSON, oldest first; none, to give only the position. The first call
   * shows that the subscription has started.
   *
   * @param before where to resume to get these messages again
   * @param messages shared with other subscribers, and not to be changed
   * @param after where to resume once all of them have arrived
   */
  void deliver(String before, List<byte[]> messages, String after);

  /** Whether it has passed on all that it was given. Old messages are read only as fast as that. */
  boolean isIdle();

  /** Nothing more will be delivered. */
  void fail(RuntimeException cause);
}
