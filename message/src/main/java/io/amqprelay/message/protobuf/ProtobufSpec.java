package io.amqprelay.message.protobuf;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.google.protobuf.Descriptors.Descriptor;
import io.amqprelay.message.body.BodyFormat;
import io.amqprelay.message.json.ConfigException;
import io.amqprelay.message.json.Fields;
import io.amqprelay.message.json.Json;
import io.amqprelay.message.template.EnvelopeTemplate;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/**
 * The key {@code protobuf} of a listener's command.
 *
 * @param descriptors the descriptor set's file, as the user named it
 * @param sha256 of that file's content, once it has been uploaded
 * @param type gives a message's type from its envelope
 */
public record ProtobufSpec(String descriptors, @Nullable String sha256, EnvelopeTemplate type) {
  public static ProtobufSpec read(JsonNode json, String path) {
    Fields fields = new Fields(json, path);
    String descriptors = fields.text("descriptors");
    String type = fields.text("type");
    String sha256 = fields.text("sha256");
    fields.refuseUnknown();
    if (descriptors == null || descriptors.isBlank()) {
      throw fields.error("descriptors", "must name a file from protoc --descriptor_set_out");
    } else if (type == null || type.isBlank()) {
      throw fields.error(
          "type", "must be a message's full name, or a template such as ${properties.type}");
    } else if (sha256 != null && !sha256.matches("[0-9a-f]{64}")) {
      throw fields.error("sha256", "must be 64 hex digits; leave it out, and add or apply sets it");
    }
    return new ProtobufSpec(
        Fields.checkText(descriptors, fields.path("descriptors")),
        sha256,
        EnvelopeTemplate.parse(type, fields.path("type")));
  }

  /**
   * Checks what can be known before a message comes.
   *
   * @throws ConfigException if the descriptors are not uploaded, or lack a type that is no template
   */
  public void check(DescriptorSet.Source uploaded) {
    DescriptorSet set = sha256 == null ? null : uploaded.find(sha256);
    if (set == null) {
      throw new ConfigException("command.protobuf.descriptors", notUploaded());
    }
    String name = type.paths().isEmpty() ? type.fill(Json.object()) : null;
    if (name != null && set.find(name) == null) {
      throw new ConfigException("command.protobuf.type", descriptors + " has no message " + name);
    }
  }

  private String notUploaded() {
    return descriptors
        + " is not in the config database; amqp-relay add --json and apply upload it";
  }

  /**
   * The format of one message's body.
   *
   * @throws IOException if the message's type is not known
   */
  public BodyFormat formatOf(JsonNode envelope, DescriptorSet.Source uploaded) throws IOException {
    DescriptorSet set = sha256 == null ? null : uploaded.find(sha256);
    if (set == null) {
      throw new IOException(notUploaded());
    }
    String name = type.fill(envelope);
    Descriptor message = name == null ? null : set.find(name);
    if (message == null) {
      throw new IOException(
          name == null
              ? "the message has no value for the type " + type
              : descriptors + " has no message " + name);
    }
    return new ProtobufFormat(set, message);
  }

  public ObjectNode toJson() {
    ObjectNode json = Json.object().put("descriptors", descriptors).put("type", type.toString());
    return sha256 == null ? json : json.put("sha256", sha256);
  }
}
