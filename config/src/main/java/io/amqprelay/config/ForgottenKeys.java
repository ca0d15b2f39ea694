package io.amqprelay.config;

import static io.amqprelay.config.ConfigKeys.LISTEN;
import static io.amqprelay.config.ConfigKeys.MESSAGE_DB;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.amqprelay.message.json.ConfigException;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Finds an edit that has lost keys of the config document by a slip. Such a document is valid by
 * itself, but following it would delete queues or send messages to another database.
 */
public final class ForgottenKeys {
  private ForgottenKeys() {}

  /** Throws {@link ConfigException} if the document has lost keys that the earlier state had. */
  public static void check(JsonNode earlier, JsonNode document) {
    String problem = problem(earlier, document);
    if (problem != null) {
      throw new ConfigException(problem);
    }
  }

  static @Nullable String problem(JsonNode earlier, JsonNode document) {
    if (lacksListen(document) && hasQueues(earlier)) {
      return "listen: is missing%s; put it back, or write \"listen\": [] to remove every listener"
          .formatted(document.has("listeners") ? " (listeners is not its name)" : "");
    }
    ObjectNode before = ConfigKeys.settings(earlier);
    ObjectNode now = ConfigKeys.settings(document);
    ObjectNode defaults = ConfigKeys.defaults();
    List<String> gone =
        before.propertyStream().map(Map.Entry::getKey).filter(key -> !now.has(key)).toList();
    List<String> inEffect =
        gone.stream()
            .filter(key -> defaults.has(key) && !defaults.path(key).equals(before.path(key)))
            .toList();
    if (inEffect.contains(MESSAGE_DB)) {
      return "message-db: is missing; put back %s, or write %s to store in the default database"
          .formatted(before.path(MESSAGE_DB), defaults.path(MESSAGE_DB));
    }
    List<String> unknown =
        now.propertyStream()
            .map(Map.Entry::getKey)
            .filter(key -> !defaults.has(key) && !before.has(key))
            .toList();
    if (!inEffect.isEmpty() && !unknown.isEmpty()) {
      return "%s: is missing, and the new key %s is unknown; correct its spelling"
          .formatted(inEffect.get(0), unknown.get(0));
    }
    boolean hasOneKey = now.size() + (lacksListen(document) ? 0 : 1) <= 1;
    if (hasOneKey && gone.size() > 1 && !inEffect.isEmpty()) {
      return "%s: missing, since a PUT replaces the whole document; change one key with: amqp-relay config set"
          .formatted(String.join(", ", inEffect));
    }
    return null;
  }

  private static boolean hasQueues(JsonNode document) {
    return !lacksListen(document)
        && !(ConfigKeys.value(document, LISTEN).isEmpty()
            && ConfigKeys.value(document, "draining").isEmpty());
  }

  /** An empty object would pass for one spec with no keys. */
  public static boolean lacksListen(JsonNode document) {
    JsonNode listen = ConfigKeys.value(document, LISTEN);
    return listen.isMissingNode() || (listen.isObject() && listen.isEmpty());
  }
}
