package io.amqprelay.relay.configdb;

import com.fasterxml.jackson.databind.JsonNode;
import io.amqprelay.client.couch.Database;
import io.amqprelay.message.protobuf.DescriptorSet;
import java.util.Base64;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/**
 * The Protobuf descriptor sets in the config database. Each is a document named by its content's
 * hash, so it never changes, and is read once. Thread-safe.
 */
public final class StoredDescriptors implements DescriptorSet.Source {
  private static final String PREFIX = "descriptors:";

  private final Database db;
  private final Map<String, DescriptorSet> known = new ConcurrentHashMap<>();

  public StoredDescriptors(Database configDb) {
    db = configDb;
  }

  /** Stores a file, unless it is there. */
  public void upload(byte[] file) {
    db.create();
    db.update(
        PREFIX + DescriptorSet.sha256(file),
        old -> old.put("base64", Base64.getEncoder().encodeToString(file)));
  }

  @Override
  public @Nullable DescriptorSet find(String sha256) {
    DescriptorSet set = known.get(sha256);
    JsonNode document = set == null ? db.read(PREFIX + sha256) : null;
    if (document != null) {
      set =
          new DescriptorSet(
              Base64.getDecoder().decode(document.path("base64").asText()), PREFIX + sha256);
      known.put(sha256, set);
    }
    return set;
  }
}
