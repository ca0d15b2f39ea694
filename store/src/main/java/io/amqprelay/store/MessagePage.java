package io.amqprelay.store;

import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Some messages of a selection. A page may be short or even empty, where its messages are large or
 * its time is up: only a null {@code next} means that there are no more.
 *
 * @param searchedTo how far the search got, if its time was up before the page was full
 * @param unjudged how many were left out because a condition failed on them
 */
public record MessagePage(
    List<StoredMessage> messages,
    @Nullable Cursor next,
    @Nullable Instant searchedTo,
    long unjudged) {
  /** How long a page is searched for. */
  public static final Duration TIME_LIMIT = Duration.ofSeconds(2);

  /** This page and the one after it, as one. */
  public MessagePage followedBy(MessagePage rest) {
    return new MessagePage(
        Stream.concat(messages.stream(), rest.messages.stream()).toList(),
        rest.next,
        rest.searchedTo,
        unjudged + rest.unjudged);
  }
}
