package io.amqprelay.relay.read;

import static java.util.Objects.requireNonNullElse;

import io.amqprelay.client.connect.ServerException;
import io.amqprelay.client.couch.CouchClient;
import io.amqprelay.client.couch.CouchException;
import io.amqprelay.client.couch.Database;
import io.amqprelay.config.Config;
import io.amqprelay.relay.index.RecentWrites;
import io.amqprelay.relay.periods.PeriodRegistry;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The way in to stored messages for the command line, the API and the event routes. They see feeds,
 * messages and cursors, and not the databases behind them. Thread-safe.
 */
public final class MessageReader {
  private final CouchClient couch;
  private final RecentWrites recent;
  private final PeriodRegistry periods;
  private final Config config;

  public MessageReader(
      CouchClient couch, RecentWrites recent, PeriodRegistry periods, Config config) {
    this.periods = periods;
    this.couch = couch;
    this.recent = recent;
    this.config = config;
  }

  /** The names that {@link #feeds} allows, the default first. */
  public List<String> names() {
    return config.settings().databases();
  }

  /** The feeds under one of the {@link #names}, or under the default for null. */
  public Feeds feeds(@Nullable String name) {
    return feedsIn(couch.database(config.settings().database(name, "db")));
  }

  private Feeds feedsIn(Database db) {
    return new Feeds(under(db));
  }

  private FeedDatabases under(Database db) {
    return new FeedDatabases(
        new IndexedDatabase(db, recent, !config.settings().lazyFeedView(), false),
        periods.of(db.name()),
        config.settings().retention().containsKey(db.name()));
  }

  /** For an operator, who may read under any name. It fails if no relay has made feeds there. */
  public Feeds existingFeeds(@Nullable String name) {
    Database db = couch.database(requireNonNullElse(name, config.settings().messageDb()));
    try {
      if (FeedView.exists(db)) {
        return feedsIn(db);
      }
    } catch (CouchException e) {
      if (!e.isMissing()) {
        throw e;
      }
    }
    throw new ServerException(
        "CouchDB has no database " + db.name() + " with feeds; a relay creates it");
  }

  public StoredEvents events() {
    String listener = config.events().listener().id();
    String name = config.listener(listener).map(own -> own.spec().command().db()).orElse(null);
    Database db = couch.database(config.settings().database(name, "db"));
    return new StoredEvents(under(db), listener);
  }
}
