package io.amqprelay.commands.cli;

import static io.amqprelay.config.ConfigKeys.LISTEN;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.amqprelay.client.connect.ServerException;
import io.amqprelay.commands.log.LogLine;
import io.amqprelay.config.Config;
import io.amqprelay.config.ConfigEdit;
import io.amqprelay.config.ConfigKeys;
import io.amqprelay.config.ForgottenKeys;
import io.amqprelay.config.RelaySettings;
import io.amqprelay.config.SettingChange;
import io.amqprelay.message.json.ConfigException;
import io.amqprelay.message.json.Json;
import io.amqprelay.relay.ConfigDatabase;
import io.amqprelay.relay.Installation;
import io.amqprelay.relay.amqp.AmqpConnection;
import io.amqprelay.relay.amqp.Broker;
import io.amqprelay.relay.amqp.BrokerException;
import io.amqprelay.relay.configdb.BrokerClaim;
import io.amqprelay.relay.configdb.BrokerLocation;
import io.amqprelay.relay.configdb.SavedConfig;
import java.time.Instant;
import java.util.List;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import picocli.CommandLine.Option;

/** Checks a command's change of the config document, and writes it. It needs no relay. */
final class ConfigWriter {
  private final Installation installation;
  private final ConfigDatabase db;
  private final Options options;
  private final SavedConfig saved;
  private final ObjectNode base;

  /** The document as it was read or last written here. A write fails if it has changed since. */
  private ObjectNode seen;

  private boolean seenIsGood;

  /** The options of a command that changes the config. */
  static final class Options {
    @Option(
        names = "--dry-run",
        description = "Check, and print what would change; change nothing.")
    boolean dryRun;

    @Option(
        names = "--yes",
        description =
            "Allow what hides or drops stored messages, a keep under a day, and the like.")
    boolean yes;
  }

  /** What a change does, and which of that needs {@code --yes}. */
  record Review(List<SettingChange> changes, List<String> risks, Options options) {
    boolean mayWrite() {
      return !options.dryRun && (risks.isEmpty() || options.yes);
    }

    /** Names the risks of a change that was not written. Only a dry run ends well. */
    void explain() {
      if (!options.dryRun) {
        throw new ConfigException(
            String.join("; ", risks) + ". Nothing was changed; if you mean it, add --yes");
      }
      risks.forEach(risk -> ResultPrinter.note("needs --yes: " + risk));
    }
  }

  /** Reads the config, and writes nothing yet. */
  ConfigWriter(Installation installation, Options options) {
    this.installation = installation;
    this.options = options;
    db = new ConfigDatabase(installation);
    saved = db.read();
    ObjectNode good = saved.good();
    base = good != null ? good : withDeclaredListeners();
    ObjectNode document = saved.document();
    seen = document != null ? document : base;
    seenIsGood = document != null && saved.mistake() == null;
  }

  private ObjectNode withDeclaredListeners() {
    ObjectNode document = ConfigEdit.defaultDocument();
    ArrayNode listen = document.putArray(LISTEN);
    db.declared().forEach(listener -> listen.add(listener.spec().toJson()));
    return document;
  }

  SavedConfig saved() {
    return saved;
  }

  /** The state that relays follow. Without one, the defaults and any listeners that have queues. */
  ObjectNode base() {
    return base;
  }

  /** Whether no config was ever saved. */
  boolean isFirst() {
    return saved.document() == null
        && saved.good() == null
        && ConfigKeys.value(base, LISTEN).isEmpty();
  }

  /** Throws {@link ConfigException} if relays would not follow this document. */
  Review review(ObjectNode next) {
    Config before = Config.read(base);
    Config after = Config.read(next);
    ForgottenKeys.check(base, next);
    after.refuseMistakesNotIn(before);
    return new Review(
        SettingChange.between(base, next),
        new ConfigRisks(installation, before, after, Instant.now()).find(isFirst()),
        options);
  }

  /**
   * Refuses a command that is connected to another installation's broker.
   *
   * @return whether a relay may be running, and the broker can be asked
   */
  boolean checkBroker() {
    BrokerClaim claim = db.claim();
    if (!claim.isTaken()) {
      return false;
    }
    RelaySettings settings = Config.read(base).settings();
    Broker broker = installation.broker().apply(settings);
    BrokerLocation here = BrokerLocation.of(broker, settings);
    try (AmqpConnection connection = broker.open("command line", () -> 0)) {
      if (options.dryRun) {
        claim.check(connection, here);
      } else {
        claim.claimForCommand(connection, here);
      }
      return true;
    } catch (BrokerException e) {
      // An outage of the broker, or a typo in amqp-host, must not keep the config from changing.
      if (claim.knows(here) && e.isConnectionFailure()) {
        ResultPrinter.note("warning: " + e.getMessage());
        return false;
      }
      throw new ServerException(
          e.getMessage()
              + "; nothing was changed, since the broker must be the config database's own",
          e);
    }
  }

  /** Writes these settings beside the listeners, which may have changed meanwhile. */
  void writeSettings(ObjectNode settings) {
    boolean keepsListeners = seenIsGood;
    write(old -> ConfigKeys.withSettings(keepsListeners ? old : base, settings));
  }

  /** Writes the whole document. */
  void writeWithListeners(ObjectNode next) {
    boolean existed = saved.document() != null;
    write(
        old -> {
          if (existed && !old.equals(seen) && !old.equals(next)) {
            throw changedMeanwhile();
          }
          return next.deepCopy();
        });
  }

  private void write(UnaryOperator<ObjectNode> change) {
    ObjectNode written = Json.object();
    db.replace(
        old -> {
          ObjectNode next = change.apply(old);
          // On a cluster, a retry may find that the attempt before it has taken effect.
          if (!SettingChange.between(old, seen).isEmpty()
              && !SettingChange.between(old, next).isEmpty()) {
            throw changedMeanwhile();
          }
          written.removeAll().setAll(next);
          return next;
        });
    seen = written;
    seenIsGood = true;
  }

  private static ServerException changedMeanwhile() {
    return new ServerException("the config document has changed meanwhile; run the command again");
  }

  /** A line for each change. */
  static String inWords(List<SettingChange> changes, boolean dryRun) {
    if (changes.isEmpty()) {
      return "no setting changes\n";
    }
    return changes.stream()
        .map(change -> (dryRun ? "not saved: " : "") + LogLine.plain(change.inWords()) + "\n")
        .collect(Collectors.joining());
  }
}
