package io.amqprelay.message.json;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.function.BiFunction;
import org.jspecify.annotations.Nullable;

/**
 * Reads the keys of one JSON object as people spell them ({@code routing-key}, {@code routing_key},
 * {@code routingKey}), and names the key's path in each error. A null value counts as absent.
 */
public final class Fields {
  /** The longest name that AMQP can carry. */
  public static final int NAME_BYTES = 255;

  private final JsonNode object;
  private final String path;
  private final Map<String, String> spellings = new LinkedHashMap<>();
  private final Set<String> known = new LinkedHashSet<>();

  /** The path is empty for an outermost object. */
  public Fields(JsonNode object, String path) {
    this.object = object;
    this.path = path;
    if (!object.isObject()) {
      throw new ConfigException(path.isEmpty() ? "params" : path, "must be a JSON object");
    }
    for (Map.Entry<String, JsonNode> entry : object.properties()) {
      String earlier = spellings.put(fold(entry.getKey()), entry.getKey());
      if (earlier != null) {
        throw new ConfigException(
            child(entry.getKey()), "means the same as " + earlier + "; keep one");
      }
    }
  }

  /**
   * The same text for every spelling of a key. A leading underscore stays, so that CouchDB's {@code
   * _id} is never taken for {@code id}.
   */
  public static String fold(String key) {
    String folded = key.replace("-", "").replace("_", "").toLowerCase(Locale.ROOT);
    return key.startsWith("_") ? key : folded;
  }

  /** The key as this object spells it. */
  public String spelling(String key) {
    return spellings.getOrDefault(fold(key), key);
  }

  public String path(String key) {
    return child(spelling(key));
  }

  private String child(String key) {
    return path.isEmpty() ? key : path + "." + key;
  }

  public ConfigException error(String key, String problem) {
    return new ConfigException(path(key), problem);
  }

  public @Nullable JsonNode value(String key) {
    known.add(key);
    JsonNode value = object.get(spelling(key));
    return value == null || value.isNull() ? null : value;
  }

  public @Nullable String text(String key) {
    JsonNode value = value(key);
    if (value != null && !value.isTextual()) {
      throw error(key, "must be a string");
    }
    return value == null ? null : value.textValue();
  }

  /** A string that AMQP can carry as a name or a routing key. */
  public @Nullable String name(String key) {
    String text = text(key);
    return text == null ? null : checkName(text, path(key));
  }

  /** The name under {@code key}, or under {@code name}, which may stand for it. */
  public @Nullable String ownName(String key) {
    String own = name(key);
    String alias = name("name");
    if (own != null && alias != null) {
      throw error("name", "means the same as " + key + "; keep one");
    }
    return own != null ? own : alias;
  }

  public static String checkName(String name, String path) {
    if (name.getBytes(UTF_8).length > NAME_BYTES) {
      throw new ConfigException(path, "is longer than AMQP's " + NAME_BYTES + " bytes");
    }
    return checkText(name, path);
  }

  /** CouchDB refuses a document that holds half of a surrogate pair. */
  public static String checkText(String text, String path) {
    if (!UTF_8.newEncoder().canEncode(text)) {
      throw new ConfigException(path, "holds half of a surrogate pair");
    }
    return text;
  }

  public @Nullable Boolean flag(String key) {
    JsonNode value = value(key);
    if (value != null && !value.isBoolean()) {
      throw error(key, "must be true or false, without quotes");
    }
    return value == null ? null : value.booleanValue();
  }

  public int number(String key, int least, int most, int fallback) {
    JsonNode value = value(key);
    if (value == null) {
      return fallback;
    }
    if (!value.canConvertToExactIntegral()
        || value.doubleValue() < least
        || value.doubleValue() > most) {
      throw error(key, "must be a whole number from " + least + " to " + most + ", without quotes");
    }
    return value.intValue();
  }

  /** Reads each item with its path. One value may stand for a list of one. */
  public <T> List<T> list(String key, BiFunction<JsonNode, String, T> read) {
    JsonNode value = value(key);
    if (value == null) {
      return List.of();
    }
    if (!value.isArray()) {
      return List.of(read.apply(value, path(key)));
    }
    List<T> items = new ArrayList<>();
    for (JsonNode item : value) {
      items.add(read.apply(item, path(key) + "[" + items.size() + "]"));
    }
    return List.copyOf(items);
  }

  /** The keys that nothing has asked for so far. */
  public List<String> unknown() {
    Map<String, String> rest = new LinkedHashMap<>(spellings);
    known.forEach(key -> rest.remove(fold(key)));
    return List.copyOf(rest.values());
  }

  public void refuseUnknown() {
    List<String> unknown = unknown();
    if (!unknown.isEmpty()) {
      throw new ConfigException(
          child(unknown.get(0)),
          "unknown key; "
              + (known.isEmpty() ? "none is expected" : "use " + String.join(", ", known)));
    }
  }
}
