package io.amqprelay.relay;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.amqprelay.client.couch.Database;
import io.amqprelay.config.Placement;
import io.amqprelay.relay.configdb.BrokerClaim;
import io.amqprelay.relay.configdb.ConfigDocument;
import io.amqprelay.relay.configdb.SavedConfig;
import io.amqprelay.relay.history.History;
import java.util.List;
import java.util.function.UnaryOperator;

/** What the command line may do with an installation's config database, which may not exist yet. */
public final class ConfigDatabase {
  private final Database db;

  public ConfigDatabase(Installation installation) {
    db = installation.configDb();
  }

  public String name() {
    return db.name();
  }

  public SavedConfig read() {
    return SavedConfig.readIfAny(db);
  }

  /** See {@link SavedConfig#declared}. */
  public List<Placement> declared() {
    return SavedConfig.declared(db);
  }

  public BrokerClaim claim() {
    return new BrokerClaim(db);
  }

  /** See {@link ConfigDocument#replace}. */
  public void replace(UnaryOperator<ObjectNode> change) {
    new ConfigDocument(db, () -> {}).replace(History.localUser(), change);
  }
}
