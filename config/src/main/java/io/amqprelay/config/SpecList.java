package io.amqprelay.config;

import com.fasterxml.jackson.databind.JsonNode;
import io.amqprelay.message.json.ConfigException;
import io.amqprelay.message.json.Fields;
import io.amqprelay.message.json.Json;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The listeners that a file asks for, in its order, and how they differ from the saved ones. */
public record SpecList(List<ListenSpec> specs) {
  /** What applying the file does to one listener. Their names in lower case are public. */
  public enum Effect {
    ADDED,
    CHANGED,
    UNCHANGED,
    REMOVED
  }

  /**
   * One listener, and what happens to it.
   *
   * @param handedOver the bindings that it loses, but must keep until later steps have bound other
   *     listeners to their exchanges
   */
  public record Step(Effect effect, ListenSpec spec, List<BindingSpec> handedOver) {
    Step(Effect effect, ListenSpec spec) {
      this(effect, spec, List.of());
    }

    /** The spec with the bindings that are handed over. */
    public ListenSpec whileHandingOver() {
      return new ListenSpec(
          spec.id(),
          spec.queue(),
          spec.exchanges(),
          Stream.concat(spec.bindings().stream(), handedOver.stream()).toList(),
          spec.command());
    }
  }

  /**
   * Reads a file's documents. Each is a spec, an {@code add} request, a list of those, or the
   * result of {@code list}.
   *
   * @throws ConfigException naming the path of the first mistake
   */
  public static SpecList read(List<JsonNode> documents) {
    List<ListenSpec> specs = new ArrayList<>();
    for (int i = 0; i < documents.size(); i++) {
      specs.addAll(readDocument(documents.get(i), documents.size() == 1 ? "" : "[" + i + "]"));
    }
    return of(specs);
  }

  /** Reads one list, which is at this path. */
  static SpecList read(JsonNode list, String path) {
    return of(readDocument(list, path));
  }

  private static SpecList of(List<ListenSpec> specs) {
    Set<String> ids = new HashSet<>();
    for (ListenSpec spec : specs) {
      if (!ids.add(spec.id())) {
        throw new ConfigException("the listener " + spec.id() + " is there twice; keep one");
      }
    }
    return new SpecList(List.copyOf(specs));
  }

  private static List<ListenSpec> readDocument(JsonNode json, String path) {
    if (json.isArray()) {
      List<ListenSpec> specs = new ArrayList<>();
      json.forEach(item -> specs.add(readItem(item, path + "[" + specs.size() + "]")));
      return specs;
    }
    if (!json.isObject()) {
      throw new ConfigException(
          "expected a listen spec or a list of them, as \"list --json-output\" prints it");
    }
    Fields fields = new Fields(json, path);
    JsonNode result = fields.value("result");
    if (result != null && json.has("jsonrpc")) {
      return readDocument(result, fields.path("result"));
    }
    if (fields.value("listeners") == null) {
      return List.of(readItem(json, path));
    }
    Fields list = new Fields(json, path);
    List<ListenSpec> specs = list.list("listeners", SpecList::readItem);
    list.refuseUnknown();
    return specs;
  }

  private static ListenSpec readItem(JsonNode json, String path) {
    JsonNode spec = specIn(json);
    if (spec.isObject() && spec.isEmpty()) {
      throw new ConfigException("a spec is empty; for no listeners, write []");
    }
    return ListenSpec.read(spec, path);
  }

  /** The parameters of a whole {@code add} request. Anything else is returned as it is. */
  public static JsonNode specIn(JsonNode json) {
    if (!json.has("method")) {
      return json;
    }
    if (!json.path("method").asText().equals("add") || !json.has("params")) {
      throw new ConfigException("method", "only an add request with params holds a listen spec");
    }
    return json.path("params");
  }

  /**
   * The steps in the order to take them. Messages may move from one listener to another, and the
   * one that takes them over must get them before the other stops: so new listeners come first,
   * then changes, then changes that unbind something, and removals last. Where no order will do, as
   * when two listeners swap keys, a step names what it hands over.
   */
  public List<Step> stepsFrom(SpecList saved, boolean prune) {
    Map<String, ListenSpec> old =
        saved.specs.stream().collect(Collectors.toMap(ListenSpec::id, spec -> spec));
    Map<String, Set<String>> newlyBound = newlyBound(saved);
    List<Step> steps = new ArrayList<>();
    List<Step> changes = new ArrayList<>();
    List<Step> unbinding = new ArrayList<>();
    for (ListenSpec spec : specs) {
      ListenSpec was = old.get(spec.id());
      if (was == null || same(was, spec)) {
        steps.add(new Step(was == null ? Effect.ADDED : Effect.UNCHANGED, spec));
      } else if (declaresForAnother(spec, newlyBound)) {
        steps.add(new Step(Effect.CHANGED, spec));
      } else {
        boolean unbinds = onlyIn(was.bindings(), spec.bindings()).findAny().isPresent();
        (unbinds ? unbinding : changes).add(new Step(Effect.CHANGED, spec));
      }
    }
    steps.addAll(changes);
    steps.addAll(unbinding);
    markHandOvers(steps, old);
    specs.forEach(spec -> old.remove(spec.id()));
    saved.specs.stream()
        .filter(spec -> prune && old.containsKey(spec.id()))
        .forEach(spec -> steps.add(new Step(Effect.REMOVED, spec)));
    return steps;
  }

  private static void markHandOvers(List<Step> steps, Map<String, ListenSpec> old) {
    Set<String> boundLater = new HashSet<>();
    for (int i = steps.size() - 1; i >= 0; i--) {
      ListenSpec spec = steps.get(i).spec();
      ListenSpec was = old.get(spec.id());
      List<BindingSpec> before = was == null ? List.of() : was.bindings();
      // A user's queue may have the same binding for reasons of its own, and must not lose that.
      boolean mayBind =
          was != null && (spec.queue().owned() || spec.queueName().equals(was.queueName()));
      List<BindingSpec> handedOver =
          onlyIn(before, spec.bindings())
              .filter(it -> mayBind && boundLater.contains(it.exchange()))
              .toList();
      steps.set(i, new Step(steps.get(i).effect(), spec, handedOver));
      onlyIn(spec.bindings(), before).forEach(it -> boundLater.add(it.exchange()));
    }
  }

  private static Stream<BindingSpec> onlyIn(List<BindingSpec> these, List<BindingSpec> others) {
    return these.stream().filter(Predicate.not(Set.copyOf(others)::contains));
  }

  /** The exchanges that only this list binds, each with the ids of the specs that do. */
  private Map<String, Set<String>> newlyBound(SpecList saved) {
    Map<String, Set<String>> ids = new HashMap<>();
    for (ListenSpec spec : specs) {
      for (BindingSpec binding : spec.bindings()) {
        ids.computeIfAbsent(binding.exchange(), name -> new HashSet<>()).add(spec.id());
      }
    }
    saved.specs.forEach(spec -> spec.bindings().forEach(it -> ids.remove(it.exchange())));
    return ids;
  }

  /** Such a spec keeps its place, since the other may need the exchange as this one declares it. */
  private static boolean declaresForAnother(ListenSpec spec, Map<String, Set<String>> newlyBound) {
    return spec.exchanges().stream()
        .flatMap(exchange -> newlyBound.getOrDefault(exchange.name(), Set.of()).stream())
        .anyMatch(id -> !id.equals(spec.id()));
  }

  private static boolean same(ListenSpec one, ListenSpec other) {
    return Arrays.equals(Json.canonical(one.toJson()), Json.canonical(other.toJson()));
  }
}
