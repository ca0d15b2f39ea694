package io.amqprelay.relay;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.amqprelay.client.connect.ServerException;
import io.amqprelay.config.Config;
import io.amqprelay.message.json.Json;
import io.amqprelay.store.MessageStore;
import io.amqprelay.store.open.MessageStores;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The stores that a config names, for the command line, the API and the event routes. Thread-safe.
 */
public final class AllowedStores {
  private final MessageStores stores;
  private final Config config;

  AllowedStores(MessageStores stores, Config config) {
    this.stores = stores;
    this.config = config;
  }

  /** The names that {@link #get} allows, the default first. */
  public List<String> names() {
    return config.settings().databases();
  }

  /** The store under one of the {@link #names}, or under the default for null. */
  public MessageStore get(@Nullable String name) {
    return any(config.settings().database(name, "db"));
  }

  /** For an operator, who may use any name. */
  public MessageStore any(@Nullable String name) {
    return stores.open(requireNonNullElse(name, config.settings().messageDb()), config::settings);
  }

  /** Like {@link #any}, but a mistyped name must not pass for a store with no messages. */
  public MessageStore existing(@Nullable String name) {
    MessageStore store = any(name);
    if (!store.exists()) {
      throw new ServerException(
          "CouchDB has no database " + store.name() + " with feeds; a relay creates it");
    }
    return store;
  }

  /** What is on disk under one of the {@link #names}, or under all for null. */
  public ObjectNode diskUse(@Nullable String name) {
    ObjectNode listing = Json.object();
    listing.putArray("databases");
    (name == null ? names() : List.of(name)).forEach(db -> get(db).diskUse().addTo(listing));
    return listing;
  }
}
