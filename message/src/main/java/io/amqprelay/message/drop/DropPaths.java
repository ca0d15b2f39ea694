package io.amqprelay.message.drop;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.amqprelay.message.json.ConfigException;
import io.amqprelay.message.json.Fields;
import io.amqprelay.message.json.Json;
import io.amqprelay.message.path.JsonPath;
import io.amqprelay.message.path.MessageFields;
import io.amqprelay.message.path.PathStep;
import io.amqprelay.message.path.TextScanner;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * A compiled {@code drop}. A field is removed, and an item of a list becomes null, so that dropping
 * twice removes no more than once. Immutable; those that were written alike are equal.
 */
public final class DropPaths {
  public static final DropPaths NONE = new DropPaths(List.of());

  private static final int MAX_STEPS = 32;

  private record Entry(String written, List<PathStep> steps) {}

  private final List<Entry> entries;
  private final RemainingPaths inBody;
  private final RemainingPaths inProperties;

  private DropPaths(List<Entry> entries) {
    this(entries, true);
  }

  private DropPaths(List<Entry> entries, boolean throughLists) {
    this.entries = entries;
    inBody = new RemainingPaths(under("body", entries), false, throughLists);
    inProperties = new RemainingPaths(under("properties", entries), true, throughLists);
  }

  private static Set<List<PathStep>> under(String root, List<Entry> entries) {
    return entries.stream()
        .map(Entry::steps)
        .filter(steps -> steps.get(0).enters(root))
        .map(steps -> steps.subList(1, steps.size()))
        .collect(Collectors.toUnmodifiableSet());
  }

  /** The paths as the release before {@code v: 2} read them, when it hashed a stream's message. */
  public DropPaths stoppingAtLists() {
    return new DropPaths(entries, false);
  }

  /**
   * Reads the key {@code drop}.
   *
   * @throws ConfigException naming the path that is wrong
   */
  public static DropPaths read(Fields fields) {
    return new DropPaths(fields.list("drop", DropPaths::entry));
  }

  private static Entry entry(JsonNode json, String key) {
    if (!json.isTextual()) {
      throw new ConfigException(key, "must be a path, such as body.card.number");
    }
    String text = Fields.checkText(json.textValue(), key);
    // Such paths would match nothing, and so let the value through.
    if (text.replaceAll("(?s)\\\\.", "").matches("(?s).*[*,].*")) {
      throw new ConfigException(
          key,
          "give each path as a string of its own, with no wildcard but [any] and ..name;"
              + " a backslash makes a character literal");
    } else if (text.codePoints().anyMatch(DropPaths::isInvisible)) {
      throw new ConfigException(key, "holds a no-break space or an invisible character");
    }
    List<PathStep> steps = JsonPath.parseWithAnyDepth(new TextScanner(text, key)).steps();
    String problem = problem(steps);
    if (problem != null) {
      throw new ConfigException(key, problem);
    }
    return new Entry(text, steps);
  }

  private static boolean isInvisible(int c) {
    return Character.getType(c) == Character.FORMAT
        || (Character.isSpaceChar(c) && !Character.isWhitespace(c));
  }

  private static @Nullable String problem(List<PathStep> steps) {
    if (steps.size() > MAX_STEPS) {
      return "has more than " + MAX_STEPS + " steps";
    } else if (steps.contains(PathStep.Items.LAST)) {
      return "cannot take [last]; use [any] or an item's number";
    } else if (steps.get(0).enters("body")) {
      return steps.size() > 1 ? null : "to store no body, write \"body\": \"none\"";
    }
    if (!steps.get(0).enters("properties")
        || steps.size() == 1
        || !(steps.get(1) instanceof PathStep.Field property)) {
      return "must lead into body or properties, as body.card.number and properties.headers.authorization do";
    } else if (!MessageFields.PROPERTIES.contains(property.name())) {
      return MessageFields.noProperty(property.name());
    } else if (property.name().startsWith("content_")) {
      return property.name() + " is needed to read the body";
    }
    return steps.size() > 2 && !property.enters("headers")
        ? property.name() + " has no fields"
        : null;
  }

  public boolean isEmpty() {
    return entries.isEmpty();
  }

  /** Each path by itself. */
  public List<DropPaths> each() {
    return entries.stream().map(entry -> new DropPaths(List.of(entry))).toList();
  }

  public boolean changesBody() {
    return !inBody.isEmpty();
  }

  public boolean changesHeaders() {
    RemainingPaths inHeaders = inProperties.inField("headers");
    return inHeaders == null || !inHeaders.isEmpty();
  }

  /** Whether nothing is left at this path of a message. */
  public boolean removes(JsonPath path) {
    List<PathStep> steps = path.steps();
    RemainingPaths rest =
        steps.get(0).enters("body")
            ? inBody
            : steps.get(0).enters("properties") ? inProperties : RemainingPaths.NONE;
    for (int i = 1; rest != null && i < steps.size(); i++) {
      rest =
          steps.get(i) instanceof PathStep.Field field
              ? rest.inField(field.name())
              : rest.inItem(
                  steps.get(i) instanceof PathStep.Item item ? item.index() : Integer.MAX_VALUE);
    }
    return rest == null;
  }

  /** The paths that lead into the body, as seen from its top. */
  public RemainingPaths inBody() {
    return inBody;
  }

  /** The properties without the values. Those that are given stay as they are. */
  public ObjectNode fromProperties(ObjectNode properties) {
    ObjectNode rest = inProperties.isEmpty() ? properties : properties.deepCopy();
    remove(rest, inProperties);
    return rest;
  }

  private static void remove(JsonNode value, RemainingPaths paths) {
    if (paths.isEmpty()) {
      return;
    }
    if (value instanceof ObjectNode table) {
      for (var fields = table.properties().iterator(); fields.hasNext(); ) {
        var field = fields.next();
        RemainingPaths inner = paths.inField(field.getKey());
        if (inner == null) {
          fields.remove();
        } else {
          remove(field.getValue(), inner);
        }
      }
    } else if (value instanceof ArrayNode list) {
      for (int i = 0; i < list.size(); i++) {
        RemainingPaths inner = paths.inItem(i);
        if (inner == null) {
          list.setNull(i);
        } else {
          remove(list.get(i), inner);
        }
      }
    }
  }

  /** The paths as they were written. */
  public ArrayNode toJson() {
    ArrayNode json = Json.array();
    entries.forEach(entry -> json.add(entry.written()));
    return json;
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof DropPaths paths && entries.equals(paths.entries);
  }

  @Override
  public int hashCode() {
    return entries.hashCode();
  }

  @Override
  public String toString() {
    return toJson().toString();
  }
}
