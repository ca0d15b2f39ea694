package io.amqprelay.gateways.durable;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.amqprelay.client.couch.Database;
import io.amqprelay.gateways.plugin.Message;
import io.amqprelay.gateways.plugin.Settings;
import io.amqprelay.message.json.Digest;
import io.amqprelay.message.json.Json;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** A document for each value, so that writers of different names never conflict. */
public record StoredSettings(Database db, String prefix, BlockingCalls calls) implements Settings {
  @Override
  public CompletableFuture<ObjectNode> config() {
    return calls.call(
        () -> {
          ObjectNode all = Json.object();
          for (JsonNode saved : GatewayDocuments.withPrefix(db, prefix)) {
            all.set(saved.path("name").asText(), saved.get("value"));
          }
          return all;
        });
  }

  @Override
  public CompletableFuture<Optional<JsonNode>> get(String name) {
    String id = id(name);
    return calls.call(() -> Optional.ofNullable(read(id)).map(saved -> saved.get("value")));
  }

  @Override
  public CompletableFuture<Void> set(String name, JsonNode value) {
    String id = id(name);
    JsonNode copy = value.deepCopy();
    return calls.run(
        () -> {
          if (copy.isNull()) {
            GatewayDocuments.delete(db, id, saved -> Json.object());
          } else {
            if (db.isReplicated()) {
              read(id);
            }
            db.update(id, old -> old.put("name", name).set("value", copy));
          }
        });
  }

  /** Of two values that were set at once, CouchDB's winner stays. */
  private @Nullable ObjectNode read(String id) {
    return db.readResolved(id, (winner, loser) -> winner);
  }

  private String id(String name) {
    return prefix + new Digest().add(Message.checkName("a setting's name", name)).hex(16);
  }
}
