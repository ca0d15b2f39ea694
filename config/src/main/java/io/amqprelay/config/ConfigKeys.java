package io.amqprelay.config;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.MissingNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.amqprelay.message.json.Fields;
import io.amqprelay.message.json.Json;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/**
 * The kinds of keys in the config document. A setting is any key but {@code listen}, the records
 * that commands keep beside it, and CouchDB's own.
 */
public final class ConfigKeys {
  public static final String LISTEN = "listen";
  public static final String MESSAGE_DB = "message-db";
  public static final String ALLOWED_DBS = "allowed-dbs";

  /** What the relay notes about listeners. */
  public static final List<String> RECORDS = List.of("paused", "queues", "draining");

  private ConfigKeys() {}

  /** Each setting that the relay knows, with the value that it has when it is left out. */
  public static ObjectNode defaults() {
    ObjectNode defaults = RelaySettings.defaultDocument().without(LISTEN);
    defaults
        .put("max-message-bytes", RelaySettings.DEFAULTS.maxMessageBytes())
        .put("feed-view", "warm")
        .put("event-exchange", EventSettings.DEFAULT_EXCHANGE)
        .putNull("queue-type");
    List.of(ALLOWED_DBS, "callback-hosts").forEach(defaults::putArray);
    List.of(RetentionRule.KEY, "gateways").forEach(defaults::putObject);
    return defaults;
  }

  public static boolean isSetting(String key) {
    String folded = Fields.fold(key);
    return !key.startsWith("_")
        && !folded.equals(LISTEN)
        && !folded.equals(ConfigMerge.MERGED)
        && !RECORDS.contains(folded);
  }

  /** A copy of a document's settings, with the known keys spelled as the manual spells them. */
  public static ObjectNode settings(JsonNode document) {
    Fields known = new Fields(defaults(), "");
    ObjectNode settings = Json.object();
    for (Map.Entry<String, JsonNode> entry : document.properties()) {
      if (isSetting(entry.getKey()) && !entry.getValue().isNull()) {
        settings.set(known.spelling(entry.getKey()), entry.getValue().deepCopy());
      }
    }
    return settings;
  }

  /** A copy of a document with these {@link #settings} in place of its own. */
  public static ObjectNode withSettings(ObjectNode document, ObjectNode settings) {
    ObjectNode changed = settings.deepCopy();
    document.forEachEntry(
        (key, value) -> {
          if (!isSetting(key)) {
            changed.set(key, value.deepCopy());
          }
        });
    return changed;
  }

  /** The value of a key in any spelling; the missing node if it is absent or null. */
  public static JsonNode value(JsonNode document, String key) {
    return Objects.requireNonNullElse(
        new Fields(document, "").value(key), MissingNode.getInstance());
  }
}
