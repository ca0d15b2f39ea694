package io.amqprelay.gateways.plugin;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * An event: a topic and its data. It is immutable, provided that nobody changes the array or the
 * JSON in it, which are shared and not copied. What is past a limit is refused with an {@link
 * IllegalArgumentException} whose message is fit to show to a client.
 */
public final class Message {
  /** The most that a topic, an id or a content type may take in UTF-8: AMQP's limit. */
  public static final int NAME_BYTES = 255;

  /** The most data that can be published: RabbitMQ's default limit. More can be received. */
  public static final int DATA_BYTES = 16 << 20;

  /** The most that {@link #plugin} may take as JSON: all headers must fit one AMQP frame. */
  public static final int PLUGIN_BYTES = 32 << 10;

  private final String topic;
  private final byte[] data;
  private final @Nullable String contentType;
  private final @Nullable String id;
  private final @Nullable JsonNode plugin;

  private Message(
      String topic,
      byte[] data,
      @Nullable String contentType,
      @Nullable String id,
      @Nullable JsonNode plugin) {
    this.topic = topic;
    this.data = data;
    this.contentType = contentType;
    this.id = id;
    this.plugin = plugin;
  }

  /** Bytes of no stated type. */
  public static Message of(String topic, byte[] data) {
    return new Message(checkTopic(topic), data, null, null, null);
  }

  public static Message text(String topic, String text) {
    return of(topic, text.getBytes(UTF_8)).withContentType("text/plain; charset=utf-8");
  }

  public static Message json(String topic, JsonNode value) {
    return of(topic, value.toString().getBytes(UTF_8)).withContentType("application/json");
  }

  /** Returns the topic if it is text of 1 to {@value #NAME_BYTES} bytes, and throws if not. */
  public static String checkTopic(String topic) {
    return checkName("a topic", topic);
  }

  /** The same check for any other name; {@code what} starts the complaint. */
  public static String checkName(String what, String name) {
    if (name.isEmpty() || name.getBytes(UTF_8).length > NAME_BYTES) {
      throw new IllegalArgumentException(what + " must have 1 to " + NAME_BYTES + " bytes");
    }
    if (name.codePoints().anyMatch(c -> Character.getType(c) == Character.SURROGATE)) {
      throw new IllegalArgumentException(what + " must not hold half of a surrogate pair");
    }
    return name;
  }

  public Message withContentType(String contentType) {
    return new Message(topic, data, checkName("a content type", contentType), id, plugin);
  }

  /** An event with an id is stored once, however often it is published. */
  public Message withId(String id) {
    return new Message(topic, data, contentType, checkName("an id", id), plugin);
  }

  public Message withPlugin(JsonNode plugin) {
    if (plugin.toString().getBytes(UTF_8).length > PLUGIN_BYTES) {
      throw new IllegalArgumentException("plugin must have at most " + PLUGIN_BYTES + " bytes");
    }
    return new Message(topic, data, contentType, id, plugin);
  }

  /** The event's name: its routing key, and its feed. */
  public String topic() {
    return topic;
  }

  /** The body. One that an AMQP client packed with gzip or deflate arrives unpacked. */
  public byte[] data() {
    return data;
  }

  public Optional<String> contentType() {
    return Optional.ofNullable(contentType);
  }

  /** AMQP's {@code message_id}. */
  public Optional<String> id() {
    return Optional.ofNullable(id);
  }

  /** The sending gateway's own data. It travels as JSON text in the header {@code plugin}. */
  public Optional<JsonNode> plugin() {
    return Optional.ofNullable(plugin);
  }
}
