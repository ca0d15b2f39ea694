package io.amqprelay.config;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.amqprelay.message.json.ConfigException;
import io.amqprelay.message.json.Fields;
import io.amqprelay.message.json.Json;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Two conflicting revisions of the config document as one. Each side's changes since their common
 * ancestor are applied: listeners and pauses by id, draining queues by name, and all else by key.
 * Where both changed the same thing, a change beats a removal, and otherwise the winner's stands.
 * Of two retention rules, the one that keeps more stands.
 *
 * @param warnings one for each change that gave way to the other side's
 */
public record ConfigMerge(ObjectNode document, List<String> warnings) {
  /** The key that lists the revisions of other branches whose changes a document has. */
  public static final String MERGED = "merged";

  private static final String LISTEN = "listen";
  private static final String DRAINING = "draining";
  private static final String QUEUES = "queues";
  private static final String PAUSED = "paused";

  /** The keys for which absent and empty mean the same, beside {@code listen}. */
  private static final List<String> OPTIONAL = List.of(DRAINING, QUEUES, PAUSED, RetentionRule.KEY);

  /** Without an ancestor the result is the union of both, which removes nothing. */
  public static ConfigMerge of(@Nullable JsonNode ancestor, JsonNode winner, JsonNode loser) {
    Map<String, String> spellings = new HashMap<>();
    List<String> warnings = new ArrayList<>();
    JsonNode earlier = requireNonNullElse(ancestor, Json.object());
    ObjectNode ours = byKey(withForgottenKeys(earlier, winner, warnings), spellings);
    ObjectNode theirs = byKey(withForgottenKeys(earlier, loser, warnings), spellings);
    ObjectNode base = byKey(earlier, spellings);
    for (ObjectNode side : List.of(ours, theirs)) {
      if (!side.path(LISTEN).isObject()) {
        warnings.add("listen is not a list in one revision; that edit is dropped");
        side.set(LISTEN, base.path(LISTEN).isObject() ? base.path(LISTEN) : Json.object());
      }
    }
    ObjectNode merged = mergeKeys("", base, ours, theirs, warnings);
    // One side may have removed a listener, and its queue's name, while the other changed it.
    for (ObjectNode side : List.of(ours, theirs)) {
      for (Map.Entry<String, JsonNode> name : side.path(QUEUES).properties()) {
        if (merged.path(LISTEN).has(name.getKey()) && merged.get(QUEUES) instanceof ObjectNode to) {
          to.putIfAbsent(name.getKey(), name.getValue());
        }
      }
    }
    keepPauses(merged, ours, theirs);
    keepPauses(merged, theirs, ours);
    ObjectNode document = withoutDrainsInUse(asDocument(merged, spellings));
    // An empty list would ask for the removal of every listener, which neither side has done.
    if (!spellings.containsKey(LISTEN)) {
      document.remove(LISTEN);
    }
    return new ConfigMerge(document, warnings);
  }

  /** Keys that a side has lost by a slip are not removals, so they come back from the ancestor. */
  private static JsonNode withForgottenKeys(
      JsonNode ancestor, JsonNode side, List<String> warnings) {
    try {
      if (ForgottenKeys.problem(ancestor, side) == null) {
        return side;
      }
      ObjectNode whole = side.deepCopy();
      Fields fields = new Fields(side, "");
      if (ForgottenKeys.lacksListen(side)) {
        whole.remove(fields.spelling(LISTEN));
      }
      for (Map.Entry<String, JsonNode> entry : ancestor.properties()) {
        if (!whole.hasNonNull(fields.spelling(entry.getKey()))) {
          whole.set(fields.spelling(entry.getKey()), entry.getValue());
        }
      }
      warnings.add("one revision has lost keys such as listen or message-db; they stay");
      return whole;
    } catch (ConfigException keySpelledTwice) {
      return side;
    }
  }

  /** A removal takes the listener's pause too. If the listener stays, so does the pause. */
  private static void keepPauses(ObjectNode merged, ObjectNode side, ObjectNode other) {
    for (Map.Entry<String, JsonNode> pause : side.path(PAUSED).properties()) {
      String id = pause.getKey();
      if (merged.path(LISTEN).has(id)
          && !other.path(LISTEN).has(id)
          && merged.get(PAUSED) instanceof ObjectNode pauses) {
        pauses.putIfAbsent(id, pause.getValue());
      }
    }
  }

  /** The document with one spelling for each key, and with its lists as objects. */
  private static ObjectNode byKey(JsonNode document, Map<String, String> spellings) {
    ObjectNode keyed = Json.object();
    for (Map.Entry<String, JsonNode> entry : document.properties()) {
      String key = Fields.fold(entry.getKey());
      if (!key.startsWith("_") && !key.equals(MERGED)) {
        spellings.putIfAbsent(key, entry.getKey());
        keyed.set(key, entry.getValue().deepCopy());
      }
    }
    for (String key : List.of(LISTEN, DRAINING, QUEUES, PAUSED, RetentionRule.KEY)) {
      if (!keyed.hasNonNull(key)) {
        keyed.putObject(key);
      } else if (key.equals(LISTEN)) {
        keyed.set(key, byName(keyed.path(key), ConfigEdit::idOf));
      } else if (key.equals(DRAINING)) {
        keyed.set(key, byName(keyed.path(key), item -> item.path("queue").textValue()));
      }
    }
    return keyed;
  }

  /** An item with no name, or a repeated one, is a mistake that its author must still find. */
  private static JsonNode byName(JsonNode list, Function<JsonNode, @Nullable String> nameOf) {
    if (!list.isContainerNode()) {
      return list;
    }
    ObjectNode items = Json.object();
    for (JsonNode item : list.isArray() ? list : Json.array().add(list)) {
      String name = nameOf.apply(item);
      items.set(
          name == null || items.has(name) ? new String(Json.canonical(item), UTF_8) : name, item);
    }
    return items;
  }

  private static ObjectNode mergeKeys(
      String path, JsonNode base, JsonNode ours, JsonNode theirs, List<String> warnings) {
    Set<String> keys = new LinkedHashSet<>();
    ours.fieldNames().forEachRemaining(keys::add);
    theirs.fieldNames().forEachRemaining(keys::add);
    ObjectNode merged = Json.object();
    for (String key : keys) {
      JsonNode was = base.path(key);
      JsonNode our = ours.path(key);
      JsonNode their = theirs.path(key);
      boolean isSpec = path.equals(LISTEN + ".");
      boolean isRule = path.equals(RetentionRule.KEY + ".");
      boolean isWhole = isSpec || isRule || path.equals(DRAINING + ".");
      JsonNode value;
      if (isSame(isSpec, was, their) || isSame(isSpec, our, their)) {
        value = our;
      } else if (isSame(isSpec, was, our)) {
        value = their;
      } else if (our.isObject() && their.isObject() && !isWhole) {
        value = mergeKeys(path + key + ".", was, our, their, warnings);
      } else if (isSpec && Stream.of(was, our, their).allMatch(ConfigMerge::isValid)) {
        value = mergeSpecs(path + key, was, our, their, warnings);
      } else if (isRule) {
        value = keepOf(their).compareTo(keepOf(our)) > 0 ? their : our;
        warnings.add(path + key + " was changed twice at once; the one that keeps more stays");
      } else if (our.isMissingNode() || their.isMissingNode()) {
        value = our.isMissingNode() ? their : our;
        warnings.add(path + key + " was changed and removed at once; it stays, with the change");
      } else {
        value = our;
        warnings.add(changedTwice(path + key));
      }
      if (!value.isMissingNode()) {
        merged.set(key, value);
      }
    }
    return merged;
  }

  /** Merges by key, unless the keys' new values make no valid spec together. */
  private static JsonNode mergeSpecs(
      String path, JsonNode was, JsonNode our, JsonNode their, List<String> warnings) {
    JsonNode merged =
        mergeKeys(path + ".", respelled(was), respelled(our), respelled(their), warnings);
    if (isValid(merged)) {
      return merged;
    }
    warnings.add(changedTwice(path));
    return our;
  }

  /** No rule keeps for ever, and an invalid one gives way. */
  private static Duration keepOf(JsonNode rule) {
    try {
      return rule.isMissingNode() || rule.isNull()
          ? ChronoUnit.FOREVER.getDuration()
          : RetentionRule.read(rule, "").keep();
    } catch (ConfigException e) {
      return Duration.ZERO;
    }
  }

  private static String changedTwice(String path) {
    return path + " was changed twice at once; one change is dropped, so check it";
  }

  private static JsonNode respelled(JsonNode spec) {
    return ListenSpec.read(spec, "").toJson();
  }

  private static boolean isValid(JsonNode spec) {
    try {
      return spec.isObject() && respelled(spec).isObject();
    } catch (ConfigException e) {
      return false;
    }
  }

  /** A spec that was only spelled anew has not changed. */
  private static boolean isSame(boolean isSpec, JsonNode one, JsonNode other) {
    return one.equals(other)
        || (isSpec && isValid(one) && isValid(other) && respelled(one).equals(respelled(other)));
  }

  private static ObjectNode asDocument(ObjectNode merged, Map<String, String> spellings) {
    ObjectNode document = Json.object();
    for (Map.Entry<String, JsonNode> entry : merged.properties()) {
      String key = entry.getKey();
      JsonNode value = entry.getValue();
      if (value.isObject() && (key.equals(LISTEN) || key.equals(DRAINING))) {
        ArrayNode items = Json.array();
        value.forEach(items::add);
        value = items;
      }
      boolean wellFormed = key.equals(DRAINING) ? value.isArray() : value.isObject();
      if (!wellFormed || !value.isEmpty() || !OPTIONAL.contains(key)) {
        document.set(spellings.getOrDefault(key, key), value);
      }
    }
    return document;
  }

  private static ObjectNode withoutDrainsInUse(ObjectNode document) {
    try {
      ConfigEdit edit = new ConfigEdit(document);
      Config.read(document).listen().forEach(listener -> edit.forgetDrain(listener.queue()));
      return edit.document();
    } catch (ConfigException e) {
      // Nothing acts on an invalid document, and its reader reports the mistake.
      return document;
    }
  }
}
