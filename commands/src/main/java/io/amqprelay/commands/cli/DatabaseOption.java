package io.amqprelay.commands.cli;

import io.amqprelay.config.Config;
import io.amqprelay.message.json.Json;
import io.amqprelay.relay.Installation;
import io.amqprelay.store.MessageStore;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The option that says whose stored messages a command reads. */
final class DatabaseOption {
  @Option(names = "--db", paramLabel = "NAME", description = "Default: the message database.")
  @Nullable String db;

  MessageStore store(ServerOptions servers) {
    Installation installation = servers.installation();
    // With --db the config document is not needed, and may be out of the user's reach.
    Config config = db == null ? installation.savedConfig() : Config.read(Json.object());
    return installation.messages(config).existing(db);
  }
}
