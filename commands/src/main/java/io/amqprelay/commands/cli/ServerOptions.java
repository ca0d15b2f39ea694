package io.amqprelay.commands.cli;

import io.amqprelay.client.connect.Endpoint;
import io.amqprelay.client.connect.Environment;
import io.amqprelay.client.connect.TlsTrust;
import io.amqprelay.config.RelaySettings;
import io.amqprelay.message.command.DatabaseName;
import io.amqprelay.relay.Installation;
import io.amqprelay.relay.amqp.AmqpParameters;
import io.amqprelay.relay.amqp.Broker;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The options that say where the servers are. The environment stands in for one left out. */
final class ServerOptions {
  @Option(
      names = "--couchdb",
      paramLabel = "URL",
      order = 80,
      description = {
        "CouchDB. Default: COUCHDB_URL, else http://localhost:5984.",
        "A URL with no login takes COUCHDB_USER and COUCHDB_PASSWORD."
      })
  @Nullable String couchdb;

  @Option(
      names = "--config-db",
      paramLabel = "NAME",
      order = 81,
      description = "The config database. Default: RELAY_CONFIG_DB, else amqp-relay.")
  @Nullable String configDb;

  @Option(
      names = "--amqp",
      paramLabel = "URL",
      order = 82,
      description = {
        "RabbitMQ. Default: AMQP_URL, else the config document's host and port.",
        "A URL with no login takes AMQP_USER and AMQP_PASSWORD, else guest."
      })
  @Nullable String amqp;

  @Option(
      names = "--ca-file",
      paramLabel = "FILE",
      order = 83,
      description = "Authorities to trust for TLS, as PEM. Default: RELAY_CA_FILE, else the JVM's.")
  @Nullable String caFile;

  /** Checks the options, and touches no server. */
  Installation installation() {
    String db = given(configDb, "RELAY_CONFIG_DB").orElse("amqp-relay");
    DatabaseName.check(db, "--config-db");
    Endpoint endpoint = couchEndpoint();
    Optional<Broker> named = namedBroker();
    TlsTrust trust = trust();
    return Installation.of(
        withLogin(endpoint, "COUCHDB"),
        trust,
        db,
        settings -> named.orElseGet(() -> broker(settings, trust)));
  }

  /** The broker, if it is known without the config document. */
  Optional<Broker> namedBroker() {
    return amqpEndpoint().map(endpoint -> new Broker(withLogin(endpoint, "AMQP"), trust()));
  }

  /** The named broker, else the config document's. */
  Broker namedOrConfiguredBroker() {
    return namedBroker()
        .orElseGet(
            () -> {
              Installation installation = installation();
              return installation.broker().apply(installation.config().settings());
            });
  }

  /** What the URLs hold that has no effect. */
  List<String> warnings() {
    return Stream.of(
            couchEndpoint().ignored(Set.of()).map("--couchdb: "::concat),
            amqpEndpoint().flatMap(it -> it.ignored(AmqpParameters.NAMES)).map("--amqp: "::concat))
        .flatMap(Optional::stream)
        .toList();
  }

  private Endpoint couchEndpoint() {
    String url = url(couchdb, "COUCHDB_URL").orElse("http://localhost:5984");
    return Endpoint.parse(url, "--couchdb", "http", 80, 443);
  }

  private Optional<Endpoint> amqpEndpoint() {
    return url(amqp, "AMQP_URL").map(url -> Endpoint.parse(url, "--amqp", "amqp", 5672, 5671));
  }

  private static Broker broker(RelaySettings settings, TlsTrust trust) {
    Endpoint.Node node = new Endpoint.Node(settings.amqpHost(), settings.amqpPort());
    return new Broker(
        withLogin(new Endpoint(false, List.of(node), null, "", Map.of()), "AMQP"), trust);
  }

  private TlsTrust trust() {
    return new TlsTrust(given(caFile, "RELAY_CA_FILE").map(Path::of).orElse(null)).checked();
  }

  /** The variables supply what the URL lacks: the whole login, or the password of its user. */
  private static Endpoint withLogin(Endpoint endpoint, String server) {
    Endpoint.Login own = endpoint.login();
    if (own != null && !own.password().isEmpty()) {
      return endpoint;
    }
    String password = Environment.PROCESS.secret(server + "_PASSWORD").orElse("");
    return Optional.ofNullable(own)
        .map(Endpoint.Login::user)
        .or(() -> Environment.PROCESS.secret(server + "_USER"))
        .map(user -> endpoint.withLogin(new Endpoint.Login(user, password)))
        .orElse(endpoint);
  }

  private static Optional<String> given(@Nullable String option, String variable) {
    return Optional.ofNullable(option).or(() -> Environment.PROCESS.variable(variable));
  }

  /** A URL may hold a password, so it is read as a secret. */
  private static Optional<String> url(@Nullable String option, String variable) {
    return Optional.ofNullable(option).or(() -> Environment.PROCESS.secret(variable));
  }
}
