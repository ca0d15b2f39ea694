package io.amqprelay.relay;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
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
import io.amqprelay.relay.index.RecentWrites;
import io.amqprelay.relay.periods.PeriodRegistry;
import io.amqprelay.relay.read.MessageReader;
import io.amqprelay.relay.rejected.RejectedMessages;
import io.amqprelay.relay.retention.MessageDatabases;
import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * The servers that a relay or a command works with.
 *
 * @param broker the broker for a config document's settings, which a URL may override
 * @param recentWrites what this process has written, which its queries need not read again
 */
public record Installation(
    CouchClient couch,
    Database configDb,
    Function<RelaySettings, Broker> broker,
    RecentWrites recentWrites,
    PeriodRegistry periods) {
  public Installation(
      CouchClient couch, Database configDb, Function<RelaySettings, Broker> broker) {
    this(couch, configDb, broker, new RecentWrites(), new PeriodRegistry(couch));
  }

  /** Touches no server. */
  public static Installation of(
      Endpoint couchDb, TlsTrust trust, String configDb, Function<RelaySettings, Broker> broker) {
    CouchClient couch = new CouchClient(couchDb, trust);
    return new Installation(couch, couch.database(configDb), broker);
  }

  public MessageReader messages(Config config) {
    return new MessageReader(couch, recentWrites, periods, config);
  }

  /** The plain database of this name, and its periods. */
  public MessageDatabases databases(Config config, String name) {
    return new MessageDatabases(periods.of(name), config.settings().retention().get(name));
  }

  /** The databases under one of the config's names, or under all for null, with their sizes. */
  public ObjectNode listDatabases(Config config, @Nullable String name) {
    RelaySettings settings = config.settings();
    ObjectNode listing = Json.object();
    ArrayNode rows = listing.putArray("databases");
    for (String db : name == null ? settings.databases() : List.of(settings.database(name, "db"))) {
      rows.addAll(databases(config, db).describe());
    }
    return listing;
  }

  public RejectedMessages rejected(Config config) {
    return new RejectedMessages(
        couch, periods, config, descriptors(), () -> broker.apply(config.settings()));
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
