package io.amqprelay.http.auth;

import java.time.Instant;
import java.util.Set;

/** What a token grants: to read these feeds of the message database, until it expires. */
public record FeedToken(Set<String> feeds, Instant expires) {}
