package io.amqprelay.commands.cli;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.amqprelay.client.connect.ServerException;
import io.amqprelay.config.Config;
import io.amqprelay.config.ConfigEdit;
import io.amqprelay.config.ConfigKeys;
import io.amqprelay.config.ConfigMerge;
import io.amqprelay.config.RelaySettings;
import io.amqprelay.config.SettingChange;
import io.amqprelay.config.SettingPath;
import io.amqprelay.message.json.ConfigException;
import io.amqprelay.message.json.Json;
import io.amqprelay.relay.ConfigDatabase;
import io.amqprelay.relay.Installation;
import io.amqprelay.relay.amqp.AmqpConnection;
import io.amqprelay.relay.amqp.Broker;
import io.amqprelay.relay.configdb.BrokerClaim;
import io.amqprelay.relay.configdb.BrokerLocation;
import io.amqprelay.relay.configdb.SavedConfig;
import java.util.ArrayList;
import java.util.List;
import java.util.function.UnaryOperator;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Parameters;

/** The command {@code config}. */
@Command(
    description = {
      "Prints the config document, or changes one key. It needs no relay.",
      "  set KEY VALUE  KEY may have dots; VALUE is JSON or plain text",
      "  unset KEY      gives the key its default",
      "  restore        writes the last good state over a document with a mistake",
      "  move           gives the config database to the broker that --amqp names"
    },
    footer = "  amqp-relay config set retention.amqp-messages.keep 90d")
final class ConfigCommand extends Subcommand {
  @Parameters(paramLabel = "ACTION", description = "One of the above; none prints the document.")
  List<String> words = new ArrayList<>();

  @Mixin final ConfigWriter.Options options = new ConfigWriter.Options();
  @Mixin final ResultPrinter output = new ResultPrinter();

  @Override
  int run() {
    Installation installation = servers.installation();
    if (words.isEmpty()) {
      return print(installation);
    } else if (is("set", 2)) {
      SettingPath key = SettingPath.parse(words.get(1));
      change(installation, document -> key.set(document, SettingPath.value(words.get(2))));
    } else if (is("unset", 1)) {
      change(installation, SettingPath.parse(words.get(1))::unset);
    } else if (is("restore", 0)) {
      restore(installation);
    } else if (is("move", 0)) {
      move(installation);
    } else {
      throw new ConfigException(
          "write config, config set KEY VALUE, config unset KEY, config restore or config move");
    }
    return 0;
  }

  private boolean is(String action, int arguments) {
    return words.get(0).equals(action) && words.size() == arguments + 1;
  }

  /** A document with a mistake is printed too, but must not pass for a backup. */
  private int print(Installation installation) {
    SavedConfig saved = new ConfigDatabase(installation).read();
    ObjectNode document = saved.document() != null ? saved.document() : saved.good();
    if (document == null) {
      ResultPrinter.note(
          "the database %s has no config yet; these are the defaults"
              .formatted(new ConfigDatabase(installation).name()));
      document = ConfigEdit.defaultDocument();
    }
    ObjectNode shown = document.deepCopy().without(ConfigMerge.MERGED);
    output.print(shown, () -> shown.toPrettyString() + "\n");
    if (saved.mistake() != null) {
      throw new ServerException(mistakeIn(saved));
    }
    return 0;
  }

  private static String mistakeIn(SavedConfig saved) {
    return "the config document has a mistake: "
        + saved.mistake()
        + (saved.good() == null ? "" : "; amqp-relay config restore writes the last good state");
  }

  /** Changes the document as it is, so that one key can correct a mistake in it. */
  private void change(Installation installation, UnaryOperator<ObjectNode> change) {
    ConfigWriter writer = new ConfigWriter(installation, options);
    SavedConfig saved = writer.saved();
    ObjectNode document = saved.document();
    ObjectNode next = change.apply(document != null ? document : writer.base());
    ConfigWriter.Review review;
    try {
      review = writer.review(next);
    } catch (ConfigException e) {
      boolean isOld = String.valueOf(e.getMessage()).equals(saved.mistake());
      throw isOld ? new ConfigException(mistakeIn(saved)) : e;
    }
    Config after = Config.read(next);
    if (saved.mistake() != null
        && Config.read(writer.base()).listen().stream()
            .anyMatch(it -> after.listener(it.id()).isEmpty())) {
      // Correcting one key must not put into force a loss of listeners that came with the mistake.
      throw new ConfigException(mistakeIn(saved));
    }
    writer.checkBroker();
    if (!review.mayWrite()) {
      print(review.changes(), true);
      review.explain();
      return;
    }
    if (saved.mistake() == null) {
      writer.writeSettings(ConfigKeys.settings(next));
    } else {
      writer.writeWithListeners(next);
    }
    print(review.changes(), false);
  }

  private void restore(Installation installation) {
    ConfigWriter writer = new ConfigWriter(installation, options);
    ObjectNode good = writer.saved().good();
    if (good == null) {
      throw new ServerException("no good state is saved; write one with: amqp-relay apply FILE");
    }
    boolean needed = !good.equals(writer.saved().document());
    writer.checkBroker();
    if (needed && !options.dryRun) {
      writer.writeWithListeners(good);
    }
    String outcome = options.dryRun ? "would be written back" : "is written back";
    output.print(
        Json.object().put("dry-run", options.dryRun).put("restored", needed),
        () -> needed ? "the last good state " + outcome + "\n" : "the document has no mistake\n");
  }

  private void move(Installation installation) {
    BrokerClaim claim = new ConfigDatabase(installation).claim();
    String db = new ConfigDatabase(installation).name();
    if (!claim.isTaken()) {
      throw new ConfigException("no relay has run on the database " + db + ", so any broker may");
    }
    RelaySettings settings =
        RelaySettings.ofBrokerKeys(new ConfigDatabase(installation).read().inForce());
    Broker broker = installation.broker().apply(settings);
    BrokerLocation here = BrokerLocation.of(broker, settings);
    try (AmqpConnection connection = broker.open("command line", () -> 0)) {
      boolean needed = !claim.isAt(connection, here);
      String risk =
          "relays on the broker that %s has now will stop, and what waits in its queues stays there"
              .formatted(db);
      ConfigWriter.Review review =
          new ConfigWriter.Review(List.of(), needed ? List.of(risk) : List.of(), options);
      if (!review.mayWrite()) {
        review.explain();
      } else if (needed) {
        claim.move(connection, here);
      }
      String verb = !needed ? "already belongs" : options.dryRun ? "would belong" : "now belongs";
      output.print(
          Json.object().put("dry-run", options.dryRun).put("moved", needed),
          () -> "the config database %s %s to %s\n".formatted(db, verb, here));
    }
  }

  private void print(List<SettingChange> changes, boolean dryRun) {
    ObjectNode json = Json.object().put("dry-run", dryRun);
    changes.stream().map(SettingChange::toJson).forEach(json.putArray("settings")::add);
    output.print(json, () -> ConfigWriter.inWords(changes, dryRun));
  }
}
