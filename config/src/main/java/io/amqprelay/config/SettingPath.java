package io.amqprelay.config;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.fasterxml.jackson.databind.node.TextNode;
import io.amqprelay.message.json.ConfigException;
import io.amqprelay.message.json.Fields;
import io.amqprelay.message.json.Json;
import java.util.ArrayList;
import java.util.List;

/** The key of {@code config set} and {@code config unset}: a setting, or a part of one. */
public record SettingPath(List<String> names) {
  /** Reads names that are joined by dots, such as {@code retention.amqp-messages.keep}. */
  public static SettingPath parse(String key) {
    List<String> names = new ArrayList<>(List.of(key.split("\\.", -1)));
    if (names.contains("")) {
      throw new ConfigException("KEY", "write a key such as feed-view or retention.NAME.keep");
    } else if (!ConfigKeys.isSetting(names.get(0))) {
      throw new ConfigException(
          names.get(0), "is no setting; listeners change by add, remove, apply, pause and resume");
    }
    names.set(0, new Fields(ConfigKeys.defaults(), "").spelling(names.get(0)));
    return new SettingPath(List.copyOf(names));
  }

  /** JSON; or text as it stands, unless it starts like JSON. */
  public static JsonNode value(String text) {
    try {
      return Json.readCommand(text.getBytes(UTF_8));
    } catch (ConfigException e) {
      if (text.strip().matches("(?s)(\\{|\"|\\[(?![0-9a-fA-F:]*:)).*")) {
        throw new ConfigException("VALUE", String.valueOf(e.getMessage()));
      }
      return TextNode.valueOf(text);
    }
  }

  /** A copy of the document with this value. */
  public ObjectNode set(ObjectNode document, JsonNode value) {
    if (value.isNull()) {
      return unset(document);
    }
    ObjectNode changed = document.deepCopy();
    ObjectNode parent = changed;
    for (int i = 0; i < names.size() - 1; i++) {
      String key = spelling(parent, i);
      if (parent.hasNonNull(key) && !parent.path(key).isObject()) {
        throw new ConfigException(
            String.join(".", names.subList(0, i + 1)), "has no keys; set it as a whole");
      }
      parent = parent.get(key) instanceof ObjectNode old ? old : parent.putObject(key);
    }
    parent.set(spelling(parent, names.size() - 1), value);
    return changed;
  }

  /** A copy of the document without this key. */
  public ObjectNode unset(ObjectNode document) {
    // A message-db that is merely missing is taken for a slip.
    if (names.equals(List.of(ConfigKeys.MESSAGE_DB))) {
      return set(document, TextNode.valueOf(RelaySettings.DEFAULTS.messageDb()));
    }
    ObjectNode changed = document.deepCopy();
    JsonNode parent = changed;
    for (int i = 0; i < names.size() - 1; i++) {
      parent = parent.path(spelling(parent, i));
    }
    boolean isKnown = names.size() == 1 && ConfigKeys.defaults().has(names.get(0));
    if (!(parent instanceof ObjectNode object
            && object.remove(spelling(object, names.size() - 1)) != null)
        && !isKnown) {
      throw new ConfigException(String.join(".", names), "the config has no such key");
    }
    return changed;
  }

  /** Keys may be spelled in several ways, but {@code a-b} and {@code a_b} are two databases. */
  private String spelling(JsonNode parent, int index) {
    String name = names.get(index);
    if (parent.has(name) || (index == 1 && names.get(0).equals(RetentionRule.KEY))) {
      return name;
    }
    return parent
        .propertyStream()
        .map(entry -> entry.getKey())
        .filter(key -> Fields.fold(key).equals(Fields.fold(name)))
        .findFirst()
        .orElse(name);
  }
}
