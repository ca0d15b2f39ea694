package io.amqprelay.commands.cli;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.amqprelay.config.ListenSpec;
import io.amqprelay.config.TopologyItem;
import io.amqprelay.message.json.ConfigException;
import io.amqprelay.message.json.Json;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** The command {@code add}. */
@Command(
    description = "Adds a listener, or overwrites the one of that id.",
    footer = "  amqp-relay add posts --exchange posts --bind 'user.*'")
final class AddCommand extends RpcCommand {
  private static final Pattern TYPED = Pattern.compile("(?s)(.+):([a-z][a-z-]*)");

  @Parameters(arity = "0..1", paramLabel = "ID", description = "Default: derived from the spec.")
  @Nullable String id;

  @Option(
      names = "--queue",
      paramLabel = "NAME",
      description = "The queue to read. Default: the relay's own, amqp-relay.ID.")
  @Nullable String queue;

  @Option(
      names = "--exchange",
      paramLabel = "NAME[:TYPE]",
      description = "An exchange to bind to; made as topic if it is missing. Repeatable.")
  List<String> exchanges = new ArrayList<>();

  @Option(
      names = "--bind",
      paramLabel = "KEY",
      description = "A routing key to bind on each exchange. Default: #. Repeatable.")
  List<String> keys = new ArrayList<>();

  @Option(
      names = "--json",
      paramLabel = "FILE",
      description =
          "Take the spec from a JSON or YAML file, or - for the standard input. Of a list, ID chooses one.")
  @Nullable String file;

  @Option(
      names = "--dead-letters",
      description = "Its messages are dead letters; see amqp-relay dead.")
  boolean deadLetters;

  @Mixin final DryRun dryRun = new DryRun();

  @Override
  int run() {
    dryRun.check("-".equals(file));
    DescriptorFiles descriptors = new DescriptorFiles(requireNonNullElse(file, "-"));
    ListenSpec spec =
        file == null ? ListenSpec.read(fromOptions(), "") : descriptors.read(fromFile(file));
    if (dryRun.asked) {
      return dryRun.show(spec, descriptors, output);
    }
    descriptors.upload(servers);
    JsonNode added = ask(client -> client.call("add", spec.toJson()));
    added.path("warnings").forEach(warning -> ResultPrinter.note("warning: " + warning.asText()));
    for (JsonNode item : added.path("created")) {
      ResultPrinter.note("created " + TopologyItem.read(item).inWords());
    }
    output.print(
        added,
        () ->
            new TextTable()
                .add("ID", "QUEUE")
                .add(added.path("id").asText(), added.path("queue").asText())
                .toString());
    return 0;
  }

  private ListenSpec fromFile(String name) {
    if (queue != null || !exchanges.isEmpty() || !keys.isEmpty() || deadLetters) {
      throw new ConfigException(
          "--json", "is the whole spec; leave out --queue, --exchange, --bind and --dead-letters");
    }
    return SpecFile.readOne(name, id);
  }

  private JsonNode fromOptions() {
    if (exchanges.isEmpty() && !keys.isEmpty()) {
      throw new ConfigException("--bind", "needs an exchange to bind to; add --exchange");
    }
    if (id == null && queue == null && exchanges.isEmpty()) {
      throw new ConfigException("say what to listen to, with --exchange, --queue or --json");
    }
    ObjectNode spec = Json.object().put("id", id).put("queue", queue);
    if (deadLetters) {
      spec.putObject("command").put("dead-letters", true);
    }
    for (String given : exchanges) {
      Matcher typed = TYPED.matcher(given);
      boolean hasType = typed.matches();
      String name = hasType ? typed.group(1) : given;
      spec.withArrayProperty("exchange")
          .addObject()
          .put("exchange", name)
          .put("type", hasType ? typed.group(2) : null);
      ArrayNode bindings = spec.withArrayProperty("binding");
      keys.forEach(key -> bindings.addObject().put("exchange", name).put("routing-key", key));
      if (keys.isEmpty()) {
        bindings.addObject().put("exchange", name);
      }
    }
    return spec;
  }
}
