package io.amqprelay.commands.cli;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.amqprelay.commands.rpc.RpcClient;
import io.amqprelay.config.ListenSpec;
import io.amqprelay.config.PlannedTopology;
import io.amqprelay.config.SpecList;
import io.amqprelay.config.SpecList.Effect;
import io.amqprelay.config.SpecList.Step;
import io.amqprelay.config.SpecWarnings;
import io.amqprelay.config.TopologyItem;
import io.amqprelay.message.json.ConfigException;
import io.amqprelay.message.json.Json;
import io.amqprelay.relay.server.ServerException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/**
 * The command {@code apply}. Each listener is a request of its own, so no number of them meets a
 * timeout or holds up other commands.
 */
@Command(
    description = {
      "Makes the saved listeners match a JSON or YAML file of listen specs.",
      "It checks them all before it changes any."
    },
    footer = "  amqp-relay apply listeners.yaml --prune --dry-run")
final class ApplyCommand extends RpcCommand {
  @Parameters(paramLabel = "FILE", description = "The specs, or - for the standard input.")
  String file = "";

  @Option(names = "--prune", description = "Remove the listeners that the file does not have.")
  boolean prune;

  @Option(names = "--dry-run", description = "Check, and print what would change; change nothing.")
  boolean dryRun;

  private final Set<String> noted = new HashSet<>();

  @Override
  int run() {
    SpecList wanted = SpecFile.read(file);
    wanted.specs().forEach(spec -> warn(spec, SpecWarnings.withQueueSettings(spec, Map.of())));
    warnOfSharedQueues(wanted.specs());
    List<Step> steps = ask(client -> plan(client, wanted));
    if (dryRun) {
      print(steps);
      return 0;
    }
    List<Step> done = new ArrayList<>();
    try {
      ask(client -> carryOut(client, steps, done));
    } finally {
      print(done);
    }
    return 0;
  }

  private List<Step> plan(RpcClient client, SpecList wanted) {
    SpecList saved = SpecList.read(List.of(client.call("list", Json.object())));
    List<Step> steps = wanted.stepsFrom(saved, prune);
    if (!prune) {
      Set<String> ids = wanted.specs().stream().map(ListenSpec::id).collect(Collectors.toSet());
      Stream<ListenSpec> kept = saved.specs().stream().filter(spec -> !ids.contains(spec.id()));
      warnOfSharedQueues(Stream.concat(wanted.specs().stream(), kept).toList());
    }
    PlannedTopology planned = new PlannedTopology();
    for (Step step : steps) {
      if (step.effect() == Effect.ADDED || step.effect() == Effect.CHANGED) {
        naming(step, "nothing was changed", () -> check(client, step.spec(), planned));
      }
    }
    return steps;
  }

  private void check(RpcClient client, ListenSpec spec, PlannedTopology planned) {
    JsonNode result = client.call("check", spec.toJson());
    List<TopologyItem> created = planned.add(spec, items(result.path("missing")));
    warn(spec, result);
    warn(spec, SpecWarnings.of(spec, planned.exchangeTypes()));
    if (dryRun) {
      noteCreated(spec, "would create ", created);
    }
  }

  /** Goes on after the steps that are done, since {@link #ask} may call it again. */
  private List<Step> carryOut(RpcClient client, List<Step> steps, List<Step> done) {
    for (Step step : steps.subList(done.size(), steps.size())) {
      naming(step, "apply stopped there, and can be run again", () -> carryOut(client, step));
      done.add(step);
    }
    return done;
  }

  private void carryOut(RpcClient client, Step step) {
    ListenSpec spec = step.spec();
    if (step.effect() == Effect.REMOVED) {
      client.call("remove", Json.object().put("id", spec.id()));
    } else if (step.effect() != Effect.UNCHANGED) {
      JsonNode result = client.call("add", spec.toJson());
      warn(spec, result);
      noteCreated(spec, "created ", items(result.path("created")));
    }
  }

  /** Has a failure say which listener it is about, and what it leaves behind. */
  private static void naming(Step step, String outcome, Runnable work) {
    try {
      work.run();
    } catch (RpcClient.NoRelay e) {
      throw e;
    } catch (ConfigException | ServerException e) {
      String message = "listener %s: %s (%s)".formatted(step.spec().id(), e.getMessage(), outcome);
      throw e instanceof ConfigException
          ? new ConfigException(message)
          : new ServerException(message, e);
    }
  }

  private static List<TopologyItem> items(JsonNode list) {
    return list.valueStream().map(TopologyItem::read).toList();
  }

  /** A queue of the relay's own goes without saying; any other name may be a typo. */
  private void noteCreated(ListenSpec spec, String verb, List<TopologyItem> created) {
    created.stream()
        .filter(item -> item.type() != null || !spec.queue().owned())
        .forEach(item -> note(spec.id() + ": " + verb + item.inWords()));
  }

  private void warnOfSharedQueues(List<ListenSpec> specs) {
    Map<String, List<ListenSpec>> byQueue =
        specs.stream().collect(Collectors.groupingBy(ListenSpec::queueName));
    for (ListenSpec spec : specs) {
      warn(spec, SpecWarnings.sharedQueue(spec, byQueue.getOrDefault(spec.queueName(), List.of())));
    }
  }

  private void warn(ListenSpec spec, JsonNode result) {
    warn(spec, result.path("warnings").valueStream().map(JsonNode::asText).toList());
  }

  private void warn(ListenSpec spec, List<String> warnings) {
    warnings.forEach(warning -> note("warning: " + spec.id() + ": " + warning));
  }

  private void note(String text) {
    if (noted.add(text)) {
      ResultPrinter.note(text);
    }
  }

  private void print(List<Step> steps) {
    ObjectNode json = Json.object().put("dry-run", dryRun);
    Stream.of(Effect.values()).forEach(effect -> json.putArray(word(effect)));
    TextTable table = new TextTable().add("ID", dryRun ? "WOULD BE" : "RESULT");
    for (Step step : steps) {
      json.withArrayProperty(word(step.effect())).add(step.spec().id());
      table.add(step.spec().id(), word(step.effect()));
    }
    output.print(json, table::toString);
  }

  private static String word(Effect effect) {
    return effect.name().toLowerCase(Locale.ROOT);
  }
}
