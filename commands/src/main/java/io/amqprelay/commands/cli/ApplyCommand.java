package io.amqprelay.commands.cli;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.amqprelay.client.connect.ServerException;
import io.amqprelay.commands.rpc.RpcClient;
import io.amqprelay.config.Config;
import io.amqprelay.config.ConfigKeys;
import io.amqprelay.config.ListenSpec;
import io.amqprelay.config.Placement;
import io.amqprelay.config.PlannedTopology;
import io.amqprelay.config.SettingChange;
import io.amqprelay.config.SpecList;
import io.amqprelay.config.SpecList.Effect;
import io.amqprelay.config.SpecList.Step;
import io.amqprelay.config.SpecWarnings;
import io.amqprelay.config.TopologyItem;
import io.amqprelay.config.WholeConfig;
import io.amqprelay.message.json.ConfigException;
import io.amqprelay.message.json.Json;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/**
 * The command {@code apply}. Each listener is a request of its own, so no number of them meets a
 * timeout or holds up other commands.
 */
@Command(
    description = {
      "Makes the saved listeners match a JSON or YAML file of listen specs.",
      "A whole config, with the specs under listen, sets the other keys too, and needs no relay.",
      "It checks everything before it changes anything."
    },
    footer = "  amqp-relay apply listeners.yaml --prune --dry-run")
final class ApplyCommand extends RpcCommand {

  @Parameters(paramLabel = "FILE", description = "The file, or - for the standard input.")
  String file = "";

  @Option(
      names = "--prune",
      description = "Remove the listeners, and a whole config's keys, that the file lacks.")
  boolean prune;

  @Mixin final ConfigWriter.Options options = new ConfigWriter.Options();

  private final Set<String> noted = new HashSet<>();

  /** The steps whose listeners have their new bindings, and still those that they hand over. */
  private final List<Step> handingOver = new ArrayList<>();

  @Override
  int run() {
    DescriptorFiles descriptors = new DescriptorFiles(file);
    SpecFile.Content content = SpecFile.read(file).withEach(descriptors::read);
    SpecList wanted = content.listeners();
    wanted.specs().forEach(spec -> warn(spec, SpecWarnings.withQueueSettings(spec, Map.of())));
    warnOfSharedQueues(wanted.specs());
    WholeConfig whole = content.whole();
    if (whole != null) {
      applyWhole(whole, descriptors);
      return 0;
    }
    List<Step> steps = ask(client -> plan(client, wanted, UnaryOperator.identity()));
    if (options.dryRun) {
      print(steps, null, true);
    } else {
      descriptors.upload(servers);
      carryOut(steps, null, () -> {});
    }
    return 0;
  }

  /** Running relays check and add the listeners. Without one, they are saved for the next start. */
  private void applyWhole(WholeConfig whole, DescriptorFiles descriptors) {
    ConfigWriter writer = new ConfigWriter(servers.installation(), options);
    ObjectNode base = writer.base();
    ObjectNode next = whole.over(base, prune);
    if (writer.isFirst()) {
      next.setAll(whole.records());
    } else if (whole.records().has("paused")) {
      note("the file's paused is not applied; use pause and resume");
    }
    ConfigWriter.Review review = writer.review(next);
    Config saved = Config.read(base);
    Optional<List<Step>> checked =
        writer.checkBroker()
            ? askIfRunning(
                client -> plan(client, whole.listeners(), spec -> checkable(spec, saved)))
            : Optional.empty();
    SpecList before = new SpecList(saved.listen().stream().map(Placement::spec).toList());
    List<Step> steps = checked.orElseGet(() -> whole.listeners().stepsFrom(before, prune));
    if (!prune) {
      SettingChange.between(next, whole.over(base, true))
          .forEach(it -> note(it.key() + " is not in the file, and stays; --prune removes it"));
    }
    if (checked.isEmpty()) {
      note("no relay runs, so the listeners are not checked against the broker before one starts");
    }
    if (!review.mayWrite()) {
      print(steps, review.changes(), true);
      review.explain();
      return;
    }
    descriptors.upload(servers);
    if (checked.isEmpty()) {
      writer.writeWithListeners(next);
      print(steps, review.changes(), false);
    } else {
      writer.writeSettings(WholeConfig.whileChanging(saved, next));
      carryOut(steps, review.changes(), () -> writer.writeSettings(ConfigKeys.settings(next)));
    }
  }

  /** A relay would refuse a database that only the file's settings allow. */
  private static ListenSpec checkable(ListenSpec spec, Config saved) {
    String db = spec.command().db();
    if (db == null || saved.settings().databases().contains(db)) {
      return spec;
    }
    ObjectNode json = spec.toJson().deepCopy();
    json.withObjectProperty("command").remove("db");
    return ListenSpec.read(json, "");
  }

  private void carryOut(List<Step> steps, @Nullable List<SettingChange> settings, Runnable last) {
    List<Step> done = new ArrayList<>();
    try {
      ask(client -> carryOut(client, steps, done));
      last.run();
    } finally {
      print(done, settings, false);
      handingOver.forEach(
          step ->
              note(
                  step.spec().id()
                      + ": is changed, but has old bindings too until apply is run again"));
    }
  }

  private List<Step> plan(RpcClient client, SpecList wanted, UnaryOperator<ListenSpec> toCheck) {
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
        naming(
            step, "nothing was changed", () -> check(client, toCheck.apply(step.spec()), planned));
      } else if (step.effect() == Effect.REMOVED) {
        JsonNode asked = Json.object().put("id", step.spec().id()).put("dry-run", true);
        naming(
            step,
            "nothing was changed",
            () -> noteLeftQueue(step.spec(), client.call("remove", asked)));
      }
    }
    return steps;
  }

  private void check(RpcClient client, ListenSpec spec, PlannedTopology planned) {
    JsonNode result = client.call("check", spec.toJson());
    List<TopologyItem> created = planned.add(spec, items(result.path("missing")));
    warn(spec, result);
    noteLeftQueue(spec, result);
    warn(spec, SpecWarnings.of(spec, planned.exchangeTypes()));
    if (options.dryRun) {
      noteCreated(spec, "would create ", created);
    }
  }

  private void noteLeftQueue(ListenSpec spec, JsonNode result) {
    if (result.has("leaves")) {
      note(spec.id() + ": " + result.at("/leaves/text").asText());
    }
  }

  /** Goes on after the steps that are done, since {@link #ask} may call it again. */
  private List<Step> carryOut(RpcClient client, List<Step> steps, List<Step> done) {
    for (Step step : steps) {
      if (step.effect() != Effect.REMOVED && !done.contains(step) && !handingOver.contains(step)) {
        carryOut(client, step, step.whileHandingOver());
        (step.handedOver().isEmpty() ? done : handingOver).add(step);
      }
    }
    // What is left gives messages up: the listeners that hand bindings over, and the removals.
    for (Step step : steps) {
      if (!done.contains(step)) {
        carryOut(client, step, step.spec());
        handingOver.remove(step);
        done.add(step);
      }
    }
    return done;
  }

  private void carryOut(RpcClient client, Step step, ListenSpec spec) {
    naming(
        step,
        "apply stopped there, and can be run again",
        () -> {
          if (step.effect() == Effect.REMOVED) {
            client.call("remove", Json.object().put("id", spec.id()));
          } else if (step.effect() != Effect.UNCHANGED) {
            JsonNode result = client.call("add", spec.toJson());
            if (spec.equals(step.spec())) {
              warn(spec, result);
            }
            noteCreated(spec, "created ", items(result.path("created")));
          }
        });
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

  /** {@code settings} is null for a file of listeners alone. */
  private void print(List<Step> steps, @Nullable List<SettingChange> settings, boolean dryRun) {
    ObjectNode json = Json.object().put("dry-run", dryRun);
    Stream.of(Effect.values()).forEach(effect -> json.putArray(word(effect)));
    TextTable table = new TextTable().add("ID", dryRun ? "WOULD BE" : "RESULT");
    for (Step step : steps) {
      json.withArrayProperty(word(step.effect())).add(step.spec().id());
      table.add(step.spec().id(), word(step.effect()));
    }
    if (settings == null) {
      output.print(json, table::toString);
    } else {
      settings.stream().map(SettingChange::toJson).forEach(json.putArray("settings")::add);
      output.print(json, () -> ConfigWriter.inWords(settings, dryRun) + "\n" + table);
    }
  }

  private static String word(Effect effect) {
    return effect.name().toLowerCase(Locale.ROOT);
  }
}
