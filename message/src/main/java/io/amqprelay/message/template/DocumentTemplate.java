package io.amqprelay.message.template;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.fasterxml.jackson.databind.node.TextNode;
import com.fasterxml.jackson.databind.util.RawValue;
import io.amqprelay.message.json.ConfigException;
import io.amqprelay.message.json.Fields;
import io.amqprelay.message.json.Json;
import io.amqprelay.message.path.JsonPath;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A compiled value of the {@code document} template. */
sealed interface DocumentTemplate {
  /** Null where a placeholder's value is missing. */
  @Nullable JsonNode fill(PlaceholderValues values, SizeLimit limit) throws IOException;

  /** Adds the paths of the placeholders to {@code paths}. */
  static DocumentTemplate compile(JsonNode json, String key, Collection<JsonPath> paths) {
    if (json.isObject()) {
      return Members.compile(json, key, paths);
    }
    if (json.isArray()) {
      List<DocumentTemplate> items = new ArrayList<>();
      json.forEach(item -> items.add(compile(item, key + "[" + items.size() + "]", paths)));
      return new Items(items);
    }
    if (json.isTextual()) {
      TextTemplate template = TextTemplate.parse(json.textValue(), key);
      paths.addAll(template.paths());
      return template.isOnePlaceholder() ? new Copy(template.paths().get(0)) : new Text(template);
    }
    if (!Double.isFinite(json.doubleValue())) {
      throw new ConfigException(key, "is a larger number than CouchDB can store");
    }
    return new Constant(json);
  }

  record Constant(JsonNode value) implements DocumentTemplate {
    @Override
    public JsonNode fill(PlaceholderValues values, SizeLimit limit) {
      return value;
    }
  }

  record Copy(JsonPath path) implements DocumentTemplate {
    @Override
    public @Nullable JsonNode fill(PlaceholderValues values, SizeLimit limit) {
      JsonSlice value = values.at(path);
      if (value == null) {
        return null;
      }
      limit.add(value.bytes());
      return JsonNodeFactory.instance.rawValueNode(new RawValue(value.json()));
    }
  }

  record Text(TextTemplate template) implements DocumentTemplate {
    @Override
    public @Nullable JsonNode fill(PlaceholderValues values, SizeLimit limit) throws IOException {
      StringBuilder text = new StringBuilder(template.literals().get(0));
      for (int i = 0; i < template.paths().size(); i++) {
        JsonSlice value = values.at(template.paths().get(i));
        if (value == null) {
          return null;
        }
        limit.add(value.bytes());
        String content = value.text();
        if (content == null) {
          return null;
        }
        text.append(content).append(template.literals().get(i + 1));
      }
      return TextNode.valueOf(text.toString());
    }
  }

  record Items(List<DocumentTemplate> items) implements DocumentTemplate {
    @Override
    public JsonNode fill(PlaceholderValues values, SizeLimit limit) throws IOException {
      ArrayNode list = Json.array();
      for (DocumentTemplate item : items) {
        JsonNode value = item.fill(values, limit);
        if (value != null) {
          list.add(value);
        }
      }
      return list;
    }
  }

  record Members(Map<String, DocumentTemplate> members) implements DocumentTemplate {
    static Members compile(JsonNode object, String key, Collection<JsonPath> paths) {
      Map<String, DocumentTemplate> members = new LinkedHashMap<>();
      for (Map.Entry<String, JsonNode> member : object.properties()) {
        String name = Fields.checkText(member.getKey(), key);
        members.put(name, DocumentTemplate.compile(member.getValue(), key + "." + name, paths));
      }
      return new Members(members);
    }

    @Override
    public ObjectNode fill(PlaceholderValues values, SizeLimit limit) throws IOException {
      ObjectNode object = Json.object();
      for (Map.Entry<String, DocumentTemplate> member : members.entrySet()) {
        JsonNode value = member.getValue().fill(values, limit);
        if (value != null) {
          object.set(member.getKey(), value);
        }
      }
      return object;
    }
  }
}
