package io.amqprelay.config;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.amqprelay.message.json.ConfigException;
import io.amqprelay.message.json.Fields;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Changes to a copy of the config document. They work on its JSON, so that what they do not touch
 * stays as the user wrote it, unknown keys included.
 */
public final class ConfigEdit {
  private final ObjectNode document;

  public ConfigEdit(ObjectNode document) {
    this.document = document.deepCopy();
  }

  public static ObjectNode defaultDocument() {
    return RelaySettings.defaultDocument();
  }

  public ObjectNode document() {
    return document;
  }

  /** Adds or overwrites a listener. A queue of the relay's own that it leaves will be drained. */
  public void put(Placement listener) {
    recordDrains();
    Config.read(document).listener(listener.id()).ifPresent(this::drain);
    ArrayNode listen = list("listen");
    int index = indexOf(listener.id());
    if (index < 0) {
      listen.add(listener.spec().toJson());
      setPaused(listener.id(), false);
    } else {
      listen.set(index, listener.spec().toJson());
    }
    rememberName(listener);
    forgetDrain(listener.queue());
    recordDrains();
  }

  /** Takes a listener out. A queue of the relay's own that it leaves will be drained. */
  public boolean remove(String id) {
    recordDrains();
    Optional<Placement> listener = Config.read(document).listener(id);
    boolean found = indexOf(id) >= 0;
    list("listen").removeIf(spec -> id.equals(idOf(spec)));
    listener.ifPresent(this::drain);
    setPaused(id, false);
    recordDrains();
    return found;
  }

  /** Takes every other listener out, and the specs that have no id. */
  void removeAllBut(Set<String> ids) {
    list("listen").removeIf(spec -> idOf(spec) == null);
    list("listen")
        .valueStream()
        .map(ConfigEdit::idOf)
        .filter(Objects::nonNull)
        .filter(id -> !ids.contains(id))
        .toList()
        .forEach(this::remove);
  }

  public void setPaused(String id, boolean paused) {
    String key = spelling("paused");
    if (paused) {
      (document.get(key) instanceof ObjectNode old ? old : document.putObject(key)).put(id, true);
    } else if (document.get(key) instanceof ObjectNode old) {
      old.remove(id);
    }
  }

  /** Records the name of a listener's queue, unless its spec tells that name. */
  public void rememberName(Placement listener) {
    if (!listener.queue().equals(listener.spec().queueName())) {
      String key = spelling("queues");
      ObjectNode names =
          document.get(key) instanceof ObjectNode old ? old : document.putObject(key);
      names.put(listener.id(), listener.queue());
    } else if (listener.spec().queue().owned()
        && document.get(spelling("queues")) instanceof ObjectNode names) {
      names.remove(listener.id());
      dropIfEmpty("queues");
    }
  }

  /**
   * Writes down what {@link Config} derives from the queues that are being drained: their {@code
   * drop} paths, and the queue names that listeners got in place of theirs. The paths then outlast
   * a later change of the listener, and the names outlast the drain.
   */
  public void recordDrains() {
    if (!(document.get(spelling("draining")) instanceof ArrayNode items)) {
      return;
    }
    Config config = Config.read(document);
    for (Placement listener : config.listen()) {
      if (listener.spec().queue().name() == null) {
        rememberName(listener);
      }
    }
    for (int i = 0; i < items.size(); i++) {
      Placement redacted = config.draining().get(i);
      if (!redacted.equals(Placement.read(items.get(i), "draining"))) {
        ObjectNode item = (ObjectNode) items.get(i);
        item.set(new Fields(item, "").spelling("listener"), redacted.spec().toJson());
      }
    }
  }

  /** Notes that a queue is to be emptied and deleted, if it is the relay's own. */
  public void drain(Placement left) {
    if (!left.spec().queue().owned() || left.queue().isEmpty()) {
      return;
    }
    forgetDrain(left.queue());
    list("draining").add(left.toJson().put(QueueRecords.RESERVED, true));
    if (document.get(spelling("queues")) instanceof ObjectNode names
        && names.path(left.id()).asText().equals(left.queue())) {
      names.remove(left.id());
      dropIfEmpty("queues");
    }
  }

  /** Ends a drain. A listener that got another queue because of it stays on that queue. */
  public void finishDrain(String queue) {
    recordDrains();
    forgetDrain(queue);
  }

  /** Ends a drain if a listener of the document has that queue. */
  public void finishDrainIfListenedTo(String queue) {
    if (!Config.read(document).listenersOn(queue).isEmpty()) {
      finishDrain(queue);
    }
  }

  void forgetDrain(String queue) {
    list("draining").removeIf(item -> item.path("queue").asText().equals(queue));
    dropIfEmpty("draining");
  }

  /**
   * Finds a spec with a mistake too, if it has an id, so that a command can replace or remove it.
   */
  private int indexOf(String id) {
    ArrayNode listen = list("listen");
    for (int i = 0; i < listen.size(); i++) {
      if (id.equals(idOf(listen.get(i)))) {
        return i;
      }
    }
    return -1;
  }

  static @Nullable String idOf(JsonNode spec) {
    try {
      JsonNode id = spec.hasNonNull("id") ? spec.get("id") : new Fields(spec, "").value("id");
      return id != null ? id.asText() : ListenSpec.read(spec, "").id();
    } catch (ConfigException e) {
      return null;
    }
  }

  private ArrayNode list(String key) {
    JsonNode value = document.path(spelling(key));
    if (value instanceof ArrayNode list) {
      return list;
    }
    ArrayNode list = document.putArray(spelling(key));
    return value.isObject() ? list.add(value) : list;
  }

  private void dropIfEmpty(String key) {
    if (document.path(spelling(key)).isEmpty()) {
      document.remove(spelling(key));
    }
  }

  private String spelling(String key) {
    return new Fields(document, "").spelling(key);
  }
}
