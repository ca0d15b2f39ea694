package io.amqprelay.store;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Some feeds in the order of their names' bytes. It is short where all messages of a feed have
 * expired; {@code next} is null at the end.
 */
public record FeedList(List<Feed> feeds, @Nullable Cursor next) {
  /** A feed, and how many messages it has. */
  public record Feed(String feed, long count) {}
}
