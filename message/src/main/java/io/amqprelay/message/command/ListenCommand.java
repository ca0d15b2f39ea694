package io.amqprelay.message.command;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.BooleanNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.amqprelay.message.body.Conditions;
import io.amqprelay.message.drop.DropPaths;
import io.amqprelay.message.failure.Failure;
import io.amqprelay.message.filter.Filter;
import io.amqprelay.message.json.Fields;
import io.amqprelay.message.json.Json;
import io.amqprelay.message.protobuf.ProtobufSpec;
import io.amqprelay.message.template.Templates;
import io.amqprelay.message.where.Where;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/**
 * A listen spec's {@code command}, compiled: how its messages become documents.
 *
 * @param db null for the message database
 * @param protobuf null unless the bodies are Protobuf
 * @param deadLetters whether its messages are dead letters, whose documents get a {@link Failure}
 * @param dedupe whether repeats are recognized, by the templates' key or else by {@code message_id}
 */
public record ListenCommand(
    @Nullable String db,
    Filter filter,
    Where where,
    DropPaths drop,
    Templates templates,
    BodyMode body,
    boolean dedupe,
    @Nullable ProtobufSpec protobuf,
    boolean deadLetters) {
  /** Stores messages as they come. */
  public static final ListenCommand NONE = read(Json.object(), "command");

  /** What is stored of a message's body. */
  public enum BodyMode {
    AUTO,
    RAW,
    NONE;

    String key() {
      return name().toLowerCase(Locale.ROOT);
    }
  }

  public static ListenCommand read(JsonNode json, String path) {
    Fields fields = new Fields(json, path);
    String db = fields.text("db");
    JsonNode protobufJson = fields.value("protobuf");
    ListenCommand command =
        new ListenCommand(
            db == null ? null : DatabaseName.check(db, fields.path("db")),
            Filter.read(fields.value("filter"), fields.path("filter")),
            Where.parse(fields.text("where"), fields.path("where")),
            DropPaths.read(fields),
            new Templates(fields),
            body(fields),
            !BooleanNode.FALSE.equals(fields.value("dedupe")),
            protobufJson == null ? null : ProtobufSpec.read(protobufJson, fields.path("protobuf")),
            Boolean.TRUE.equals(fields.flag("dead-letters")));
    fields.refuseUnknown();
    if (command.deadLetters && command.templates.toJson().path("document").has(Failure.FIELD)) {
      throw fields.error(
          "document", "failure is a field of every dead letter; choose another name");
    }
    if (command.deadLetters && command.templates.hasDedupeKey()) {
      throw fields.error(
          "dedupe",
          "would take a message that fails again for a repeat, and lose it; leave it out");
    }
    if (command.protobuf != null && command.body == BodyMode.RAW) {
      throw fields.error(
          "body",
          "raw would leave queries no way to read a Protobuf body; leave it out, since the exact bytes are kept anyway");
    } else if (command.protobuf != null
        && command.protobuf.type().paths().stream().anyMatch(command.drop::removes)) {
      throw fields.error("drop", "removes the value that gives the Protobuf type");
    }
    if (command.templates.paths().anyMatch(command.drop::removes)) {
      throw fields.error(
          "drop", "removes a value that feed, document or dedupe names; templates cannot see it");
    }
    return command;
  }

  /** Reads bodies as this command does, and stores each message whole but for these values. */
  public ListenCommand onlyDropping(DropPaths paths) {
    return new ListenCommand(
        null,
        NONE.filter,
        NONE.where,
        paths,
        NONE.templates,
        BodyMode.AUTO,
        true,
        protobuf,
        deadLetters);
  }

  public Conditions conditions() {
    return new Conditions(filter, where);
  }

  /** Whether a message's id is made from its {@code message_id} and all that it arrived with. */
  public boolean dedupesWholeMessage() {
    return dedupe && drop.isEmpty() && !templates.hasDedupeKey();
  }

  private static BodyMode body(Fields fields) {
    String given = fields.text("body");
    for (BodyMode body : BodyMode.values()) {
      if (given == null || body.key().equalsIgnoreCase(given)) {
        return body;
      }
    }
    throw fields.error("body", "must be auto, raw or none");
  }

  /** The keys that differ from their defaults. */
  public ObjectNode toJson() {
    ObjectNode json = Json.object();
    if (db != null) {
      json.put("db", db);
    }
    json.setAll(templates.toJson());
    if (!filter.equals(Filter.ALL)) {
      json.set("filter", filter.toJson());
    }
    if (!where.isAll()) {
      json.put("where", where.toString());
    }
    if (!drop.isEmpty()) {
      json.set("drop", drop.toJson());
    }
    if (protobuf != null) {
      json.set("protobuf", protobuf.toJson());
    }
    if (body != BodyMode.AUTO) {
      json.put("body", body.key());
    }
    if (deadLetters) {
      json.put("dead-letters", true);
    }
    return dedupe ? json : json.put("dedupe", false);
  }
}
