package io.amqprelay.commands.cli;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.databind.JsonNode;
import io.amqprelay.config.ListenSpec;
import io.amqprelay.config.RelaySettings;
import io.amqprelay.config.SpecWarnings;
import io.amqprelay.message.json.ConfigException;
import io.amqprelay.message.json.Fields;
import io.amqprelay.message.protobuf.DescriptorSet;
import io.amqprelay.relay.consume.SampleResult;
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
  int show(ListenSpec spec, DescriptorSet.Source descriptors, ResultPrinter output) {
    SpecWarnings.withQueueSettings(spec, Map.of())
        .forEach(warning -> ResultPrinter.note("warning: " + warning));
    if (sample == null) {
      print(spec.toJson(), output);
      return 0;
    }
    SampleResult result =
        SampleResult.of(
            spec,
            Fields.checkName(requireNonNullElse(routingKey, "sample"), "--routing-key"),
            options.properties(),
            InputFile.read(sample, "--sample", RelaySettings.DEFAULTS.maxMessageBytes()),
            descriptors);
    JsonNode document = result.document();
    if (document != null) {
      print(document, output);
    }
    result.notes().forEach(ResultPrinter::note);
    return result.rejected() ? 1 : 0;
  }

  private static void print(JsonNode json, ResultPrinter output) {
    output.print(json, () -> json.toPrettyString() + "\n");
  }
}
