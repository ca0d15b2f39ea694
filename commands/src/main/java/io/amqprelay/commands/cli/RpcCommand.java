package io.amqprelay.commands.cli;

import static java.util.Objects.requireNonNullElse;

import io.amqprelay.client.concurrent.Deadline;
import io.amqprelay.client.concurrent.Sleeper;
import io.amqprelay.client.connect.ServerException;
import io.amqprelay.client.couch.CouchException;
import io.amqprelay.commands.rpc.RpcClient;
import io.amqprelay.config.RelaySettings;
import io.amqprelay.message.json.ConfigException;
import io.amqprelay.relay.ConfigDatabase;
import io.amqprelay.relay.Installation;
import io.amqprelay.relay.amqp.AmqpConnection;
import io.amqprelay.relay.amqp.Broker;
import io.amqprelay.relay.configdb.BrokerLocation;
import io.amqprelay.relay.history.History;
import java.time.Duration;
import java.util.Optional;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** A subcommand that sends JSON-RPC commands to the running relays. */
abstract class RpcCommand extends Subcommand {
  /** A relay that was started a moment ago, as in a script, is waited for. */
  private static final Duration STARTING = Duration.ofSeconds(5);

  @Mixin final ResultPrinter output = new ResultPrinter();

  @Option(
      names = "--command-exchange",
      paramLabel = "NAME",
      order = 84,
      description = "With --amqp, CouchDB is then not needed. Default: the config document's.")
  @Nullable String commandExchange;

  final <T> T ask(Function<RpcClient, T> question) {
    return ask(question, STARTING);
  }

  /** Empty if no relay listens at this moment. */
  final <T> Optional<T> askIfRunning(Function<RpcClient, T> question) {
    try {
      return Optional.of(ask(question, Duration.ZERO));
    } catch (RpcClient.NoRelay e) {
      return Optional.empty();
    }
  }

  private <T> T ask(Function<RpcClient, T> question, Duration wait) {
    Installation installation = servers.installation();
    BrokerLocation location = null;
    Broker broker = servers.namedBroker().orElse(null);
    String exchange = commandExchange;
    if (broker == null || exchange == null) {
      RelaySettings settings = settings(installation);
      broker = installation.broker().apply(settings);
      exchange = requireNonNullElse(exchange, settings.commandExchange());
      location = BrokerLocation.of(broker, settings);
    }
    try (AmqpConnection connection = broker.open("command line", () -> Integer.MAX_VALUE)) {
      if (location != null) {
        new ConfigDatabase(installation).claim().check(connection, location);
      }
      Deadline deadline = Deadline.in(wait);
      while (true) {
        try {
          return question.apply(new RpcClient(connection, exchange, History.localUser()));
        } catch (RpcClient.NoRelay e) {
          if (deadline.passed()) {
            throw e;
          }
          new Sleeper().sleep(Duration.ofMillis(200));
        }
      }
    }
  }

  private static RelaySettings settings(Installation installation) {
    try {
      return installation.brokerSettings();
    } catch (CouchException | ConfigException e) {
      String message =
          e.getMessage()
              + " (to ask the relays without CouchDB, give --command-exchange NAME,"
              + " which is amqp-relay-command by default, and --amqp or AMQP_URL)";
      throw e instanceof ConfigException
          ? new ConfigException(message)
          : new ServerException(message, e);
    }
  }
}
