package io.amqprelay.message.document;

import com.fasterxml.jackson.core.io.NumberOutput;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.rabbitmq.client.AMQP.BasicProperties;
import com.rabbitmq.client.LongString;
import io.amqprelay.message.json.Json;
import io.amqprelay.message.json.StrictText;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.util.Date;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** AMQP's properties and header values as the nearest JSON. */
public final class AmqpProperties {
  private static final JsonNodeFactory NODES = JsonNodeFactory.instance;

  /** Multiplying by this undoes a multiplication by 125 that overflowed. */
  private static final long INVERSE_OF_125 =
      BigInteger.valueOf(125).modInverse(BigInteger.ONE.shiftLeft(Long.SIZE)).longValue();

  private AmqpProperties() {}

  public static ObjectNode toJson(BasicProperties properties) {
    ObjectNode json = Json.object();
    put(json, "content_type", properties.getContentType());
    put(json, "content_encoding", properties.getContentEncoding());
    put(json, "headers", properties.getHeaders());
    put(json, "delivery_mode", properties.getDeliveryMode());
    put(json, "priority", properties.getPriority());
    put(json, "correlation_id", properties.getCorrelationId());
    put(json, "reply_to", properties.getReplyTo());
    put(json, "expiration", properties.getExpiration());
    put(json, "message_id", properties.getMessageId());
    put(json, "timestamp", properties.getTimestamp());
    put(json, "type", properties.getType());
    put(json, "user_id", properties.getUserId());
    put(json, "app_id", properties.getAppId());
    put(json, "cluster_id", properties.getClusterId());
    return json;
  }

  private static void put(ObjectNode json, String name, @Nullable Object value) {
    if (value != null) {
      json.set(name, value(value));
    }
  }

  private static JsonNode value(@Nullable Object value) {
    if (value == null) {
      return NODES.nullNode();
    } else if (value instanceof LongString string) {
      return StrictText.textOrBase64(string.getBytes());
    } else if (value instanceof byte[] bytes) {
      return StrictText.textOrBase64(bytes);
    } else if (value instanceof Boolean flag) {
      return NODES.booleanNode(flag);
    } else if (value instanceof Number number) {
      return number(number);
    } else if (value instanceof Date date) {
      return NODES.numberNode(seconds(date));
    } else if (value instanceof Map<?, ?> table) {
      ObjectNode object = Json.object();
      table.forEach((name, item) -> object.set(String.valueOf(name), value(item)));
      return object;
    } else if (value instanceof List<?> list) {
      ArrayNode array = Json.array();
      list.forEach(item -> array.add(value(item)));
      return array;
    }
    return NODES.textNode(value.toString());
  }

  private static JsonNode number(Number number) {
    if (!Double.isFinite(number.doubleValue())) {
      return NODES.textNode(number.toString());
    }
    if (number instanceof Float single) {
      // Float.toString differs between Java's versions, and ids are made from this.
      return NODES.numberNode(Double.parseDouble(NumberOutput.toString(single.floatValue(), true)));
    }
    return number instanceof Double || number instanceof BigDecimal
        ? NODES.numberNode(number.doubleValue())
        : NODES.numberNode(number.longValue());
  }

  /**
   * The integer as sent. The client multiplies it by 1,000, which overflows for a publisher that
   * sends nanoseconds; the product still holds its low 61 bits, enough until the year 2043.
   */
  @SuppressWarnings("JavaUtilDate") // The client gives timestamps as dates.
  private static long seconds(Date date) {
    long millis = date.getTime();
    boolean plain = millis % 1000 == 0 && millis > -Integer.MAX_VALUE * 1000L;
    return plain ? millis / 1000 : (millis * INVERSE_OF_125) >>> 3;
  }
}
