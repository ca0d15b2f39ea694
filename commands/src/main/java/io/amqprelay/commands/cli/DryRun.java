package io.amqprelay.commands.cli;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.databind.JsonNode;
import io.amqprelay.config.ListenCommand;
import io.amqprelay.config.ListenSpec;
import io.amqprelay.config.RelaySettings;
import io.amqprelay.config.SpecWarnings;
import io.amqprelay.config.drop.DropPaths;
import io.amqprelay.config.json.ConfigException;
import io.amqprelay.config.json.Fields;
import io.amqprelay.config.json.Json;
import io.amqprelay.relay.consume.IdAssigner;
import io.amqprelay.relay.couch.NewDocument;
import io.amqprelay.relay.document.AmqpMessage;
import io.amqprelay.relay.document.AmqpProperties;
import io.amqprelay.relay.document.Conversion;
import io.amqprelay.relay.document.ReceivedMessage;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** {@code add --dry-run}: shows what a listener would do, and asks no server. */
final class DryRun {
  @Option(names = "--dry-run", order = 60, description = "Check and print the spec; add nothing.")
  boolean asked;

  @Option(
      names = "--sample",
      paramLabel = "FILE",
      order = 61,
      description = "With --dry-run, print the document that this body would become.")
  @Nullable String sample;

  @Option(
      names = "--routing-key",
      paramLabel = "KEY",
      order = 62,
      description = "The sample's routing key. Default: sample.")
  @Nullable String routingKey;

  @Mixin final PropertyOptions options = new PropertyOptions();

  /** Refuses options that would otherwise be ignored. */
  void check(boolean inputIsTaken) {
    String describing = routingKey != null ? "--routing-key" : options.anyGiven();
    if (sample == null && describing != null) {
      throw new ConfigException(
          describing, "describes a --sample; a listener's keys are given with --bind");
    }
    if (sample != null && !asked) {
      throw new ConfigException("--sample", "needs --dry-run");
    }
    if (inputIsTaken && "-".equals(sample)) {
      throw new ConfigException("--sample", "--json has the standard input; give a file");
    }
  }

  /** Returns the exit code. */
  int show(ListenSpec spec, ResultPrinter output) {
    SpecWarnings.withQueueSettings(spec, Map.of())
        .forEach(warning -> ResultPrinter.note("warning: " + warning));
    if (sample == null) {
      print(spec.toJson(), output);
      return 0;
    }
    ReceivedMessage received = new IdAssigner().assign(spec, message(spec, sample), null);
    Conversion conversion = Conversion.of(received, spec.command());
    if (conversion instanceof Conversion.Refused refused) {
      ResultPrinter.note("the sample would be rejected: " + refused.reason());
      return 1;
    }
    if (conversion instanceof Conversion.Ready ready) {
      print(parse(ready.document()), output);
      noteUnusedDrops(received, spec.command().drop());
      if (spec.command().templates().hasDedupeKey() && ready.kept().id().equals(received.id())) {
        ResultPrinter.note(
            "warning: the sample lacks a value that dedupe names, so a repeat would be stored again");
      }
    } else if (conversion.equals(new Conversion.Filtered("where"))) {
      ResultPrinter.note(
          "where drops the sample, so nothing would be stored; a missing field is no match");
    } else {
      ResultPrinter.note(
          "the filter drops the sample, so nothing would be stored; its paths start inside the body,"
              + " and its values take no quotes");
    }
    return 0;
  }

  /** A misspelled path lets the value through, which is easy to overlook in the document. */
  private static void noteUnusedDrops(ReceivedMessage received, DropPaths drop) {
    for (DropPaths path : drop.each()) {
      String part = path.changesBody() ? "body" : "properties";
      JsonNode whole = stored(received, DropPaths.NONE).get(part);
      // The body of an attachment is not in the document, and so cannot be compared.
      if (whole != null && whole.equals(stored(received, path).get(part))) {
        ResultPrinter.note(
            "warning: drop finds no " + path.toJson().get(0).asText() + " in the sample");
      }
    }
  }

  private static JsonNode stored(ReceivedMessage received, DropPaths drop) {
    return Conversion.of(received, ListenCommand.dropping(drop)) instanceof Conversion.Ready ready
        ? parse(ready.document())
        : Json.object();
  }

  /** As {@code publish} would send it, to the first exchange that the spec binds. */
  private AmqpMessage message(ListenSpec spec, String file) {
    return new AmqpMessage(
        spec.bindings().isEmpty() ? "" : spec.bindings().get(0).exchange(),
        Fields.checkName(requireNonNullElse(routingKey, "sample"), "--routing-key"),
        AmqpProperties.toJson(options.properties()),
        InputFile.read(file, "--sample", RelaySettings.DEFAULTS.maxMessageBytes()));
  }

  private static JsonNode parse(NewDocument document) {
    try {
      return Json.MAPPER.readTree(document.json());
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private static void print(JsonNode json, ResultPrinter output) {
    output.print(json, () -> json.toPrettyString() + "\n");
  }
}
