package io.amqprelay.commands.cli;

import static java.util.Objects.requireNonNullElse;

import io.amqprelay.commands.rpc.Client;
import io.amqprelay.config.ConfigException;
import io.amqprelay.config.Settings;
import io.amqprelay.relay.Installation;
import io.amqprelay.relay.broker.Broker;
import io.amqprelay.relay.broker.Link;
import io.amqprelay.relay.couch.CouchException;
import io.amqprelay.relay.remote.Alarm;
import io.amqprelay.relay.remote.Deadline;
import io.amqprelay.relay.remote.ServerException;
import java.time.Duration;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** A subcommand that sends JSON-RPC commands to the running relays. */
abstract class Asking extends Subcommand {
  /** A relay that was started a moment ago, as in a script, is waited for. */
  private static final Duration STARTING = Duration.ofSeconds(5);

  @Mixin final Output output = new Output();

  @Option(
      names = "--command-exchange",
      paramLabel = "NAME",
      order = 84,
      description = "With --amqp, CouchDB is then not needed. Default: the config document's.")
  @Nullable String commandExchange;

  final <T> T ask(Function<Client, T> question) {
    Installation installation = servers.installation();
    Broker broker = servers.namedBroker().orElse(null);
    String exchange = commandExchange;
    if (broker == null || exchange == null) {
      Settings settings = settings(installation);
      broker = installation.broker().apply(settings);
      exchange = requireNonNullElse(exchange, settings.commandExchange());
    }
    try (Link link = broker.open("command line", () -> Integer.MAX_VALUE)) {
      Deadline deadline = Deadline.in(STARTING);
      while (true) {
        try {
          return question.apply(new Client(link, exchange));
        } catch (Client.NoRelay e) {
          if (deadline.passed()) {
            throw e;
          }
          new Alarm().sleep(Duration.ofMillis(200));
        }
      }
    }
  }

  private static Settings settings(Installation installation) {
    try {
      return Servers.config(installation).settings();
    } catch (CouchException | ConfigException e) {
      String message = e.getMessage() + " (--amqp with --command-exchange asks without it)";
      throw e instanceof ConfigException
          ? new ConfigException(message)
          : new ServerException(message, e);
    }
  }
}
