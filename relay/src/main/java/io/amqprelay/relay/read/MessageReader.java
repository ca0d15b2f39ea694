package io.amqprelay.relay.read;

import static java.util.Objects.requireNonNullElse;

import io.amqprelay.config.Config;
import io.amqprelay.config.RelaySettings;
import io.amqprelay.relay.couch.CouchClient;
import io.amqprelay.relay.couch.CouchException;
import io.amqprelay.relay.couch.Database;
import io.amqprelay.relay.server.ServerException;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The way in to stored messages for the command line, the API and the event routes. They see feeds,
 * messages and cursors, and not the databases behind them. Thread-safe.
 */
public final class MessageReader {
  private final CouchClient couch;
  private final Config config;

  public MessageReader(CouchClient couch, Config config) {
    this.couch = couch;
    this.config = config;
  }

  /** The names that {@link #feeds} allows, the default first. */
  public List<String> names() {
    RelaySettings settings = config.settings();
    return Stream.concat(Stream.of(settings.messageDb()), settings.allowedDbs().stream())
        .distinct()
        .toList();
  }

  /** The feeds under one of the {@link #names}, or under the default for null. */
  public Feeds feeds(@Nullable String name) {
    return new Feeds(couch.database(config.settings().database(name, "db")));
  }

  /** For an operator, who may read under any name. It fails if no relay has made feeds there. */
  public Feeds existingFeeds(@Nullable String name) {
    Database db = couch.database(requireNonNullElse(name, config.settings().messageDb()));
    try {
      FeedView.warm(db);
      return new Feeds(db);
    } catch (CouchException e) {
      throw e.isMissing()
          ? new ServerException(
              "CouchDB has no database " + db.name() + " with feeds; a relay creates it", e)
          : e;
    }
  }

  public StoredEvents events() {
    String listener = config.events().listener().id();
    String name = config.listener(listener).map(own -> own.spec().command().db()).orElse(null);
    return new StoredEvents(couch.database(config.settings().database(name, "db")), listener);
  }
}
