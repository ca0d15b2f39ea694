package io.amqprelay.gateways.plugin;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;

/**
 * A gateway's own values, kept in the config database and shared by all relays. Each call goes to
 * CouchDB, in the order of the calls, and fails if CouchDB is away. A name is any text of 1 to 255
 * bytes; another makes the call throw {@link IllegalArgumentException}.
 */
public interface Settings {
  /** All of them, by name. */
  CompletableFuture<ObjectNode> config();

  CompletableFuture<Optional<JsonNode>> get(String name);

  /** Saves a value; the last write wins. JSON's {@code null} removes it. */
  CompletableFuture<Void> set(String name, JsonNode value);
}
