package io.amqprelay.http.auth;

import io.amqprelay.message.visible.Visibility;
import io.amqprelay.message.visible.VisibleFields;
import java.time.Instant;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * What a token grants: to read these fields of the messages in these feeds, until it expires.
 *
 * @param db null for the message database
 */
public record FeedToken(
    Set<String> feeds, VisibleFields fields, @Nullable String db, Instant expires) {
  public Visibility visibility() {
    return new Visibility(fields, feeds);
  }
}
