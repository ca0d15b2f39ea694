package io.amqprelay.message.template;

import io.amqprelay.message.json.ConfigException;
import io.amqprelay.message.path.JsonPath;
import io.amqprelay.message.path.MessageFields;
import io.amqprelay.message.path.PathStep;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;

/** A {@code dedupe} template. Only its placeholders' values count, each by itself. */
final class DedupeKey {
  private static final Pattern EMPTY = Pattern.compile("|\\{\\s*}|\\[\\s*]");

  private DedupeKey() {}

  static List<JsonPath> parse(String text, String key) {
    List<JsonPath> paths = TextTemplate.parse(text, key).paths();
    if (paths.isEmpty()) {
      throw new ConfigException(
          key, "must be true or false, without quotes, or a template such as ${body.id}");
    }
    List<PathStep> roots = paths.stream().map(path -> path.steps().get(0)).toList();
    if (roots.stream().anyMatch(root -> root.enters("seq") || root.enters("received"))) {
      throw new ConfigException(key, "seq and received differ between a message and its repeat");
    }
    if (roots.stream().allMatch(root -> root.enters("listener") || root.enters("exchange"))) {
      throw new ConfigException(
          key, "would make all messages the same; use a value of the message");
    }
    paths.forEach(path -> checkProperty(path, key));
    return paths;
  }

  /** A misspelled property would be missing from every message, so that none would be a repeat. */
  private static void checkProperty(JsonPath path, String key) {
    String unknown = MessageFields.unknownProperty(path);
    if (unknown != null) {
      throw new ConfigException(key, MessageFields.noProperty(unknown));
    }
  }

  /** Empty if any value is missing or null, or an empty string, object or list. */
  static List<String> of(List<JsonPath> paths, PlaceholderValues values) throws IOException {
    List<String> parts = new ArrayList<>();
    for (JsonPath path : paths) {
      JsonSlice value = values.at(path);
      if (value == null) {
        return List.of();
      }
      new SizeLimit("a value of dedupe", 4).add(value.bytes());
      String text = value.text();
      if (text == null || EMPTY.matcher(text).matches()) {
        return List.of();
      }
      parts.add(text);
    }
    return parts;
  }
}
