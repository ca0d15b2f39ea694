package io.amqprelay.relay;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.databind.JsonNode;
import io.amqprelay.client.concurrent.RelayClock;
import io.amqprelay.client.connect.Endpoint;
import io.amqprelay.client.connect.ServerException;
import io.amqprelay.client.connect.TlsTrust;
import io.amqprelay.client.couch.CouchClient;
import io.amqprelay.client.couch.CouchException;
import io.amqprelay.client.couch.Database;
import io.amqprelay.config.Config;
import io.amqprelay.config.RelaySettings;
import io.amqprelay.message.json.ConfigException;
import io.amqprelay.message.json.Json;
import io.amqprelay.relay.amqp.Broker;
import io.amqprelay.relay.configdb.SavedConfig;
import io.amqprelay.relay.configdb.StoredDescriptors;
import io.amqprelay.relay.history.History;
import io.amqprelay.relay.rejected.RejectedMessages;
import io.amqprelay.store.open.MessageStores;
import java.util.function.Consumer;
import java.util.function.Function;

/**
 * The servers that a relay or a command works with.
 *
 * @param broker the broker for a config document's settings, which a URL may override
 */
public record Installation(
    CouchClient couch,
    Database configDb,
    Function<RelaySettings, Broker> broker,
    MessageStores stores) {
  public Installation(
      CouchClient couch, Database configDb, Function<RelaySettings, Broker> broker) {
    this(couch, configDb, broker, new MessageStores(couch, RelayClock.SYSTEM));
  }

  /** Touches no server. */
  public static Installation of(
      Endpoint couchDb, TlsTrust trust, String configDb, Function<RelaySettings, Broker> broker) {
    CouchClient couch = new CouchClient(couchDb, trust);
    return new Installation(couch, couch.database(configDb), broker);
  }

  public AllowedStores messages(Config config) {
    return new AllowedStores(stores, config);
  }

  public RejectedMessages rejected(Config config) {
    return new RejectedMessages(
        couch, stores, config, descriptors(), () -> broker.apply(config.settings()));
  }

  /** {@code warn} hears of a record that cannot be written. */
  public History history(Consumer<String> warn) {
    return new History(configDb, warn);
  }

  /** The Protobuf descriptor sets in the config database. */
  public StoredDescriptors descriptors() {
    return new StoredDescriptors(configDb);
  }

  /** The config as it is saved, or the defaults where no relay has run yet. */
  public Config config() {
    return read(false, Config::read);
  }

  /** For reading what was stored: a mistyped name must not lead to the default databases. */
  public Config savedConfig() {
    return read(true, Config::read);
  }

  /** Where commands are sent, even if the rest of the config document has a mistake. */
  public RelaySettings brokerSettings() {
    return read(false, RelaySettings::ofBrokerKeys);
  }

  private <T> T read(boolean needed, Function<JsonNode, T> reader) {
    JsonNode document = null;
    try {
      document = SavedConfig.read(configDb).inForce();
    } catch (CouchException e) {
      if (!e.isMissingDatabase()) {
        throw e;
      } else if (needed) {
        throw new ServerException(
            "CouchDB has no database %s; check --config-db, or start a relay, which creates it"
                .formatted(configDb.name()),
            e);
      }
    }
    try {
      return reader.apply(requireNonNullElse(document, Json.object()));
    } catch (ConfigException e) {
      throw new ConfigException("config document", String.valueOf(e.getMessage()));
    }
  }
}
