package io.amqprelay.commands.cli;

import io.amqprelay.client.concurrent.Backoff;
import io.amqprelay.client.concurrent.Sleeper;
import io.amqprelay.client.couch.CouchException;
import io.amqprelay.message.select.Selection;
import io.amqprelay.store.MessageFollower;
import io.amqprelay.store.MessageStore;
import io.amqprelay.store.StoredMessage;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.Collectors;

/** What {@code --follow} does: prints a selection's last messages, and then each new one. */
final class MessageTail {
  private static final Duration LONG_POLL = Duration.ofSeconds(30);

  private final MessageStore store;
  private final Selection selection;
  private final Consumer<StoredMessage> print;

  MessageTail(MessageStore store, Selection selection, Consumer<StoredMessage> print) {
    this.store = store;
    this.selection = selection;
    this.print = print;
  }

  /**
   * Never returns, and waits through CouchDB's outages.
   *
   * @param lastPage reads the last messages, newest first. It is called once the follower has
   *     started, so that no message is missed in between.
   */
  void follow(Supplier<List<StoredMessage>> lastPage) {
    MessageFollower follower = store.follow(selection, null);
    List<StoredMessage> last = new ArrayList<>(lastPage.get());
    Collections.reverse(last);
    last.forEach(print);
    Set<String> shown = last.stream().map(StoredMessage::id).collect(Collectors.toSet());
    while (true) {
      for (StoredMessage message : untilAnswered(() -> follower.next(LONG_POLL))) {
        // Judging may read an attachment, and the follower would not give the message again.
        if (!shown.contains(message.id())
            && untilAnswered(() -> StoredMessage.judge(selection, message).matches())) {
          print.accept(message);
        }
      }
    }
  }

  private static <T> T untilAnswered(Supplier<T> read) {
    Backoff backoff = new Backoff();
    for (boolean first = true; ; first = false) {
      try {
        return read.get();
      } catch (CouchException e) {
        if (e.status() >= 400 && e.status() < 500) {
          throw e;
        }
        if (first) {
          ResultPrinter.note(e.getMessage() + "; waiting for it");
        }
        new Sleeper().sleep(backoff.next());
      }
    }
  }
}
