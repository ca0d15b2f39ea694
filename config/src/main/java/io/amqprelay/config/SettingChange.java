package io.amqprelay.config;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.amqprelay.message.json.DurationText;
import io.amqprelay.message.json.Json;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.regex.Pattern;

/**
 * One difference between the settings of two config documents.
 *
 * @param key a setting, {@code retention.<database>} or {@code gateways.<name>}
 * @param from the missing node where there was no value, and likewise {@code to}
 */
public record SettingChange(String key, JsonNode from, JsonNode to) {
  private static final String RETENTION = RetentionRule.KEY + ".";
  private static final String GATEWAYS = "gateways.";
  private static final Pattern LOGIN = Pattern.compile("://[^\"\\s]*@");

  /** A setting that is left out counts as its default. The documents need not be valid. */
  public static List<SettingChange> between(JsonNode before, JsonNode after) {
    Map<String, JsonNode> old = values(before);
    Map<String, JsonNode> now = values(after);
    TreeSet<String> keys = new TreeSet<>(old.keySet());
    keys.addAll(now.keySet());
    List<SettingChange> changes = new ArrayList<>();
    for (String key : keys) {
      JsonNode from = old.getOrDefault(key, Json.MAPPER.missingNode());
      JsonNode to = now.getOrDefault(key, Json.MAPPER.missingNode());
      if (!from.equals(to)) {
        changes.add(new SettingChange(key, from, to));
      }
    }
    return changes;
  }

  private static Map<String, JsonNode> values(JsonNode document) {
    ObjectNode settings = ConfigKeys.defaults().setAll(ConfigKeys.settings(document));
    Map<String, JsonNode> values = new TreeMap<>();
    settings.forEachEntry(
        (key, value) -> {
          if (value.isObject() && List.of(RETENTION, GATEWAYS).contains(key + ".")) {
            value.forEachEntry((name, each) -> values.put(key + "." + name, each));
          } else {
            values.put(key, value);
          }
        });
    values.values().removeIf(JsonNode::isNull);
    return values;
  }

  /** A sentence without its full stop. Logins in URLs are hidden, since CI keeps its output. */
  public String inWords() {
    String words = valuesInWords();
    if (key.startsWith(RETENTION) && !kept(from).equals(kept(to))) {
      return "%s: messages are to be kept %s instead of %s".formatted(words, kept(to), kept(from));
    } else if (key.startsWith(GATEWAYS) && from.isMissingNode() != to.isMissingNode()) {
      return words + ": the gateway is turned " + (to.isMissingNode() ? "off" : "on");
    }
    return words;
  }

  private String valuesInWords() {
    if (from.isMissingNode()) {
      return key + " is set to " + shown(to);
    }
    return to.isMissingNode()
        ? key + " is removed"
        : "%s changes from %s to %s".formatted(key, shown(from), shown(to));
  }

  private static String shown(JsonNode value) {
    return LOGIN.matcher(value.toString()).replaceAll("://***@");
  }

  private static String kept(JsonNode rule) {
    Duration keep =
        rule.isObject() ? DurationText.parse(ConfigKeys.value(rule, "keep").asText()) : null;
    return keep == null ? "for ever" : "for " + inWords(keep);
  }

  /** Such as "6 minutes", which nobody takes for months. */
  public static String inWords(Duration duration) {
    String text = DurationText.of(duration);
    String count = text.substring(0, text.length() - 1);
    String unit =
        switch (text.charAt(text.length() - 1)) {
          case 'd' -> "day";
          case 'h' -> "hour";
          case 'm' -> "minute";
          default -> "second";
        };
    return count + " " + unit + (count.equals("1") ? "" : "s");
  }

  public ObjectNode toJson() {
    return Json.object().put("key", key).put("change", inWords());
  }
}
