package io.amqprelay.config;

import com.fasterxml.jackson.databind.JsonNode;
import io.amqprelay.message.json.ConfigException;
import io.amqprelay.message.json.Fields;
import io.amqprelay.message.json.Json;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * What the config document says.
 *
 * @param draining the relay's own queues that no listener has any more, to be emptied and deleted
 * @param paused the ids of the listeners that are paused
 * @param mistakes the error of each invalid spec in the document; those specs are left out
 */
public record Config(
    RelaySettings settings,
    EventSettings events,
    List<Placement> listen,
    List<Placement> draining,
    Set<String> paused,
    List<String> unknownKeys,
    List<String> mistakes) {

  /**
   * Reads the document. A bad listen spec is only noted, so that it does not hold up the others.
   *
   * @throws ConfigException if anything else is wrong
   */
  public static Config read(JsonNode document) {
    Fields fields = new Fields(document, "");
    RelaySettings settings = RelaySettings.read(fields);
    EventSettings events = EventSettings.read(fields, settings);
    QueueRecords queues = new QueueRecords(fields);
    JsonNode listenJson = fields.value("listen");
    if (listenJson != null && !listenJson.isContainerNode()) {
      throw fields.error("listen", "must be a list of listen specs");
    }
    Map<String, Placement> listen = new LinkedHashMap<>();
    List<String> mistakes = new ArrayList<>();
    for (Map.Entry<String, JsonNode> item : fields.list("listen", (j, at) -> Map.entry(at, j))) {
      try {
        ListenSpec spec = ListenSpec.read(item.getValue(), item.getKey());
        settings.database(spec.command().db(), item.getKey() + ".command.db");
        if (listen.putIfAbsent(spec.id(), queues.place(spec)) != null) {
          throw new ConfigException(item.getKey() + ".id", spec.id() + " is there twice; keep one");
        }
      } catch (ConfigException e) {
        mistakes.add(e.getMessage());
      }
    }
    fields.value(ConfigMerge.MERGED);
    List<Placement> draining = queues.draining(listen.values());
    return new Config(
        settings,
        events,
        List.copyOf(listen.values()),
        draining,
        paused(fields, listen.keySet()),
        fields.unknown().stream().filter(key -> !key.startsWith("_")).toList(),
        List.copyOf(mistakes));
  }

  /**
   * Pauses stand beside the specs and not in them: the release keeps an unknown key of the
   * document, but refuses a spec that has one.
   */
  private static Set<String> paused(Fields fields, Set<String> listeners) {
    JsonNode json = Objects.requireNonNullElse(fields.value("paused"), Json.object());
    if (!json.isObject() || !json.valueStream().allMatch(JsonNode::isBoolean)) {
      throw fields.error("paused", "must be an object such as {\"posts\": true}");
    }
    return listeners.stream()
        .filter(id -> json.path(id).booleanValue())
        .collect(Collectors.toUnmodifiableSet());
  }

  /** Throws {@link ConfigException} for invalid specs that an earlier state did not have. */
  public void refuseMistakesNotIn(Config earlier) {
    List<String> known =
        new ArrayList<>(earlier.mistakes.stream().map(Config::withoutPosition).toList());
    List<String> added =
        mistakes.stream().filter(it -> !known.remove(withoutPosition(it))).toList();
    if (!added.isEmpty()) {
      throw new ConfigException(String.join("; ", added));
    }
  }

  private static String withoutPosition(String mistake) {
    return mistake.replaceFirst("\\[[0-9]+]", "");
  }

  public Optional<Placement> listener(String id) {
    return listen.stream().filter(placement -> placement.id().equals(id)).findFirst();
  }

  /** The queue that a spec would use. A listener keeps the name that the broker chose for it. */
  public Placement place(ListenSpec spec) {
    return QueueRecords.place(spec, listen, draining);
  }

  /**
   * Refuses a spec that contradicts an existing queue of the relay's own, where the broker would
   * not notice that. It holds for {@code add} and for an edit of the document alike.
   *
   * @param declared the listener as it was last declared, if it was
   */
  public void validate(Placement next, @Nullable Placement declared) {
    QueueSpec queue = next.spec().queue();
    if (queue.owned() && declared != null && declared.queue().equals(next.queue())) {
      QueueSpec was = declared.spec().queue();
      if (queue.takenAsItIs()
          ? was.stream()
          : queue.brokerNamed() && !was.declaresTheSameAs(queue)) {
        throw new ConfigException(
            "queue",
            "contradicts the listener's queue %s; repeat its settings, or name another queue"
                .formatted(next.queue()));
      }
    }
    if (queue.owned()
        && queue.takenAsItIs()
        && draining.stream()
            .anyMatch(old -> old.queue().equals(next.queue()) && old.spec().queue().stream())) {
      throw new ConfigException(
          "queue",
          next.queue()
              + " is a stream that is still being drained; repeat its settings, or leave the"
              + " listener out until the stream is gone");
    }
  }

  /** The bindings that the listeners on a queue need. */
  public List<BindingSpec> bindingsOf(String queue) {
    return listenersOn(queue).stream().flatMap(it -> it.spec().bindings().stream()).toList();
  }

  public List<Placement> listenersOn(String queue) {
    return listen.stream().filter(placement -> placement.queue().equals(queue)).toList();
  }
}
