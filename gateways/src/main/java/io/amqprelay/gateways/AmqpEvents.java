package io.amqprelay.gateways;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.rabbitmq.client.AMQP.BasicProperties;
import io.amqprelay.gateways.plugin.Message;
import io.amqprelay.message.body.Body;
import io.amqprelay.message.body.BodyText;
import io.amqprelay.message.body.Compression;
import io.amqprelay.message.body.ContentType;
import io.amqprelay.message.json.ConfigException;
import io.amqprelay.message.json.Json;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.BiFunction;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** How a {@link Message} and its topic look in AMQP. */
public final class AmqpEvents {
  /** Stands for all topics; no topic is empty. */
  public static final String EVERY_TOPIC = "";

  /** A larger event is stored like any other, and reaches no gateway. */
  public static final int MAX_BYTES = 32 << 20;

  public static final String TOO_LARGE = "it has over " + (MAX_BYTES >> 20) + " MiB";

  private static final String PLUGIN_HEADER = "plugin";

  /** About what the objects around a body take in memory. */
  private static final int OVERHEAD = 512;

  private AmqpEvents() {}

  /**
   * Sends the message unless it is too large. The broker would close the channel over such a one,
   * which fails other messages too.
   */
  public static CompletableFuture<Void> sendIfFits(
      Message message, Supplier<CompletableFuture<Void>> send) {
    return message.data().length <= Message.DATA_BYTES
        ? send.get()
        : CompletableFuture.failedFuture(
            new IllegalArgumentException(
                "an event may have at most " + (Message.DATA_BYTES >> 20) + " MiB"));
  }

  public static BasicProperties.Builder properties(Message message) {
    return new BasicProperties.Builder()
        .deliveryMode(2)
        .contentType(message.contentType().orElse(null))
        .messageId(message.id().orElse(null))
        .headers(
            message
                .plugin()
                .map(data -> Map.<String, Object>of(PLUGIN_HEADER, data.toString()))
                .orElse(null));
  }

  /** Any AMQP client may have sent it, so an invalid property is left out. */
  public static Message read(String topic, BasicProperties properties, byte[] body) {
    JsonNode declared = Json.object().put("content_encoding", encoding(properties, body));
    Message message = Message.of(topic, Body.of(declared, body).content());
    String type =
        ContentType.of(properties.getContentType(), properties.getContentEncoding()).text();
    message = with(message, type, Message::withContentType);
    message = with(message, properties.getMessageId(), Message::withId);
    return with(
        message,
        header(properties, PLUGIN_HEADER),
        (plain, json) -> plain.withPlugin(Json.readCommand(json.getBytes(UTF_8))));
  }

  /** An event's data, which is unpacked, as text in the charset that its content type names. */
  public static BodyText text(Message event) {
    return new BodyText(new ContentType(event.contentType().orElse("")), event.data());
  }

  /** The content encoding, which also names a packing that only a header declared. */
  public static @Nullable String encoding(BasicProperties properties, byte[] body) {
    return Compression.encoding(
        properties.getContentEncoding(), header(properties, Compression.HEADER), body);
  }

  private static Message with(
      Message message, @Nullable String value, BiFunction<Message, String, Message> set) {
    try {
      return value == null ? message : set.apply(message, value);
    } catch (IllegalArgumentException | ConfigException invalid) {
      return message;
    }
  }

  public static @Nullable String header(BasicProperties properties, String name) {
    Map<String, Object> headers = properties.getHeaders();
    Object value = headers == null ? null : headers.get(name);
    return value == null ? null : value.toString();
  }

  /**
   * A binding key that matches the topic. AMQP cannot escape a wildcard, so for a topic that has
   * one the key matches other topics too. It ends at the first wildcard, since the broker's
   * matching is exponential in their number.
   */
  public static String binding(String topic) {
    return topic.equals(EVERY_TOPIC)
        ? "#"
        : topic.replaceFirst("(?s)(^|\\.)[*#](\\..*)?\\z", "$1#");
  }

  /** An estimate of the memory that a message takes. */
  public static long heapBytes(byte[] body, @Nullable Object headers) {
    return (long) OVERHEAD + body.length + (headers == null ? 0 : headers.toString().length());
  }
}
