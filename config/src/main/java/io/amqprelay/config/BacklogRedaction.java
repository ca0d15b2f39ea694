package io.amqprelay.config;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.amqprelay.message.command.ListenCommand;
import io.amqprelay.message.json.ConfigException;
import io.amqprelay.message.json.Json;
import java.util.Collection;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;

/**
 * The spec under which a backlog is stored once its listener has been replaced: the conditions and
 * templates of the old spec, with the {@code drop} paths of both the old and the new one.
 */
public final class BacklogRedaction {
  private static final String DROP = "drop";

  private BacklogRedaction() {}

  /** Returns {@code old} with the {@code drop} paths of each listener that has taken its place. */
  public static Placement bySuccessors(Placement old, Collection<Placement> listeners) {
    ListenSpec spec = old.spec();
    for (Placement listener : listeners) {
      if (succeeds(listener.spec(), old.spec())) {
        spec = withDropOf(spec, listener.spec());
      }
    }
    return new Placement(spec, old.queue());
  }

  /**
   * A spec with no id gets another id when a {@code drop} is added to it. So a listener also
   * succeeds one that took the same messages to the same place.
   */
  private static boolean succeeds(ListenSpec next, ListenSpec old) {
    return next.id().equals(old.id())
        || (!old.bindings().isEmpty()
            && Set.copyOf(next.bindings()).equals(Set.copyOf(old.bindings()))
            && next.command().toJson().without(DROP).equals(old.command().toJson().without(DROP)));
  }

  /** The {@code drop} paths that {@code having} has and {@code lacking} lacks. */
  public static List<String> pathsOnlyIn(ListenSpec having, ListenSpec lacking) {
    List<String> others = paths(lacking).toList();
    return paths(having).filter(path -> !others.contains(path)).toList();
  }

  private static Stream<String> paths(ListenSpec spec) {
    return spec.command().drop().toJson().valueStream().map(JsonNode::asText);
  }

  /**
   * Returns {@code spec} with the {@code drop} paths of {@code other} too. A template of {@code
   * spec} that names a dropped value would store that value, and is left out.
   */
  public static ListenSpec withDropOf(ListenSpec spec, ListenSpec other) {
    if (pathsOnlyIn(other, spec).isEmpty()) {
      return spec;
    }
    ObjectNode command = spec.command().toJson();
    ArrayNode drop = command.putArray(DROP);
    Stream.concat(paths(other), paths(spec)).distinct().forEach(drop::add);
    for (String key : List.of("feed", "document")) {
      if (command.has(key) && !prune(command.get(key), text -> mayFill(text, drop))) {
        command.remove(key);
      }
    }
    if (command.path("dedupe").isTextual() && !isValid("dedupe", command.get("dedupe"), drop)) {
      // Without its key, nothing tells which messages are repeats.
      command.put("dedupe", false);
    }
    return new ListenSpec(
        spec.id(),
        spec.queue(),
        spec.exchanges(),
        spec.bindings(),
        ListenCommand.read(command, "command"));
  }

  /** Takes the unwanted texts out of a template. Returns false if it is such a text itself. */
  private static boolean prune(JsonNode template, Predicate<JsonNode> wanted) {
    if (template instanceof ObjectNode members) {
      members
          .properties()
          .removeIf(
              member ->
                  !wanted.test(members.textNode(member.getKey()))
                      || !prune(member.getValue(), wanted));
    } else if (template instanceof ArrayNode items) {
      items.removeIf(item -> !prune(item, wanted));
    }
    return !template.isTextual() || wanted.test(template);
  }

  /** Whether the text names no dropped value. A text that is no template names none. */
  private static boolean mayFill(JsonNode text, ArrayNode drop) {
    ObjectNode document = Json.object().set("field", text);
    return isValid("document", document, drop) || !isValid("document", document, Json.array());
  }

  private static boolean isValid(String key, JsonNode template, ArrayNode drop) {
    try {
      ListenCommand.read(Json.object().<ObjectNode>set(key, template).set(DROP, drop), "command");
      return true;
    } catch (ConfigException e) {
      return false;
    }
  }
}
