package io.amqprelay.config;

import static io.amqprelay.config.ConfigKeys.ALLOWED_DBS;
import static io.amqprelay.config.ConfigKeys.LISTEN;
import static io.amqprelay.config.ConfigKeys.MESSAGE_DB;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.amqprelay.message.json.ConfigException;
import io.amqprelay.message.json.Fields;
import io.amqprelay.message.json.Json;
import java.util.List;
import java.util.Objects;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A file for {@code apply} that has the form of the config document: settings and listeners. */
public record WholeConfig(ObjectNode json, SpecList listeners) {

  /** Null if the file's documents are listen specs. */
  public static @Nullable WholeConfig in(List<JsonNode> documents) {
    if (documents.size() != 1 || !(documents.get(0) instanceof ObjectNode json)) {
      return null;
    }
    boolean hasSettings =
        ConfigKeys.settings(json).propertyStream().anyMatch(it -> isKnown(it.getKey()));
    if (!hasSettings && !json.has(new Fields(json, "").spelling(LISTEN))) {
      return null;
    } else if (!ConfigKeys.value(json, LISTEN).isContainerNode()) {
      throw new ConfigException(
          LISTEN, "a whole config needs this list of listen specs; for no listeners, write []");
    }
    return new WholeConfig(json, SpecList.read(ConfigKeys.value(json, LISTEN), LISTEN));
  }

  private static boolean isKnown(String key) {
    return ConfigKeys.defaults().has(key);
  }

  /**
   * The document that the saved one becomes. Without {@code prune} it keeps the listeners, the
   * settings, the retention rules and the gateways that the file lacks.
   */
  public ObjectNode over(ObjectNode saved, boolean prune) {
    ObjectNode settings = prune ? Json.object() : ConfigKeys.settings(saved);
    ConfigKeys.settings(json)
        .forEachEntry(
            (key, value) -> {
              if (isKnown(key)
                  && settings.get(key) instanceof ObjectNode byName
                  && value instanceof ObjectNode more) {
                byName.setAll(more);
              } else {
                settings.set(key, value);
              }
            });
    // A message-db that is merely missing is taken for a slip.
    settings.putIfAbsent(MESSAGE_DB, ConfigKeys.defaults().get(MESSAGE_DB));
    return ConfigKeys.withSettings(withListeners(saved, prune), settings);
  }

  /** Changes the listeners as commands would, so that the queues which they leave are drained. */
  private ObjectNode withListeners(ObjectNode saved, boolean prune) {
    ConfigEdit edit = new ConfigEdit(saved);
    if (prune) {
      edit.removeAllBut(listeners.specs().stream().map(ListenSpec::id).collect(Collectors.toSet()));
    }
    Config before = Config.read(saved);
    for (ListenSpec spec : listeners.specs()) {
      if (before.listener(spec.id()).filter(old -> old.spec().equals(spec)).isEmpty()) {
        edit.put(Config.read(edit.document()).place(spec));
      }
    }
    return edit.document();
  }

  /** The pauses and queue names in the file, which a restore into an empty database needs. */
  public ObjectNode records() {
    ObjectNode records = Json.object();
    ConfigKeys.RECORDS.stream()
        .filter(key -> !ConfigKeys.value(json, key).isEmpty())
        .forEach(key -> records.set(key, ConfigKeys.value(json, key)));
    return records;
  }

  /**
   * The next document's settings for the time while the saved listeners are being changed, one by
   * one. The databases that those name stay allowed until then.
   */
  public static ObjectNode whileChanging(Config saved, ObjectNode next) {
    RelaySettings settings = Config.read(next).settings();
    List<String> needed =
        saved.listen().stream()
            .map(listener -> listener.spec().command().db())
            .filter(Objects::nonNull)
            .filter(db -> !settings.databases().contains(db))
            .toList();
    ObjectNode meanwhile = ConfigKeys.settings(next);
    if (!needed.isEmpty()) {
      Stream.concat(settings.allowedDbs().stream(), needed.stream())
          .distinct()
          .forEach(meanwhile.putArray(ALLOWED_DBS)::add);
    }
    return meanwhile;
  }
}
