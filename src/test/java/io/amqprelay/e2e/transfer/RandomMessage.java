package io.amqprelay.e2e.transfer;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_16LE;
import static java.nio.charset.StandardCharsets.UTF_8;

import com.rabbitmq.client.AMQP.BasicProperties;
import com.rabbitmq.client.impl.LongStringHelper;
import io.amqprelay.harness.Amqp;
import io.amqprelay.harness.Unchecked;
import io.amqprelay.message.body.BinaryBodies;
import java.io.ByteArrayOutputStream;
import java.io.OutputStream;
import java.math.BigDecimal;
import java.nio.charset.Charset;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Date;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.zip.DeflaterOutputStream;
import java.util.zip.GZIPOutputStream;
import java.util.zip.ZipEntry;
import java.util.zip.ZipOutputStream;
import org.apache.qpid.protonj2.types.messaging.AmqpValue;

/** A message with a body of any format and headers of every type. */
@SuppressWarnings("JavaUtilDate") // The client takes timestamps as dates.
record RandomMessage(Amqp.Message message) {
  enum Content {
    JSON,
    /** CouchDB would change its value. */
    JSON_WITH_ORIGINAL,
    TEXT,
    BYTES,
    MESSAGE_PACK,
    AMQP_10,
    PROTOBUF,
    LARGE
  }

  private static final int TYPES = 17;

  static RandomMessage of(Random random, Content content) {
    Charset charset =
        content.compareTo(Content.BYTES) >= 0
            ? UTF_8
            : pick(random, UTF_8, UTF_8, ISO_8859_1, UTF_16LE, StandardCharsets.UTF_16);
    String packing =
        content == Content.LARGE
            ? pick(random, "", "gzip")
            : pick(random, "", "", "", "", "gzip", "deflate", "zip", "kombu");
    Map<String, Object> headers = table(random, 0);
    if (packing.equals("kombu")) {
      headers.put("compression", "application/x-gzip");
    }
    String type = content.name().startsWith("JSON") ? "application/json" : "text/plain";
    var properties =
        new BasicProperties.Builder()
            .contentType(
                charset.equals(UTF_8) ? maybe(random, type) : type + "; charset=" + charset)
            .contentEncoding(packing.isEmpty() || packing.equals("kombu") ? null : packing)
            .headers(headers)
            .deliveryMode(pick(random, 1, 2))
            .priority(maybe(random, random.nextInt(256)))
            .correlationId(maybe(random, text(random)))
            .replyTo(maybe(random, "replies"))
            .expiration(maybe(random, "86400000"))
            .messageId(maybe(random, "id" + random.nextLong()))
            .timestamp(maybe(random, new Date(1000L * random.nextInt(Integer.MAX_VALUE))))
            .type(maybe(random, text(random)))
            .userId(maybe(random, "guest"))
            .appId(maybe(random, text(random)));
    switch (content) {
      case MESSAGE_PACK -> properties.contentType("application/msgpack");
      case AMQP_10 -> properties.type("amqp-1.0");
      case PROTOBUF -> properties.type("shop.Order");
      default -> {}
    }
    byte[] body = pack(packing, Unchecked.get(() -> body(random, content, charset)));
    var message = new Amqp.Message("k." + text(random), properties.build(), body);
    return new RandomMessage(message);
  }

  private static byte[] body(Random random, Content content, Charset charset) throws Exception {
    String word = pick(random, "plain", "café", "\\u20ac", "line\\nbreak");
    return switch (content) {
      case JSON ->
          pick(
                  random,
                  "{\"total\":19.9,\"word\":\"%s\",\"n\":[1.0,-3,1e+21,1.5e-7]}",
                  "{\"total\": 19.90, \"word\": \"%s\", \"n\": [1e-07, -0.0, 5e-324, 1E+2]}\n",
                  "{\r\n\t\"url\" : \"\\/%s\\u003C\"\r\n}",
                  "[\"%s\"" + ",1.50".repeat(3_000) + "]",
                  "{ \"total\": 19.90, \"_id\": \"%s\", \"n\": [9007199254740993, 1e300, null]}",
                  "[\"%s\", {}, " + "0,".repeat(random.nextInt(10) == 0 ? 25_000 : 1) + "true]")
              .formatted(word)
              .getBytes(charset);
      case JSON_WITH_ORIGINAL ->
          "{\"a\": 0.12345678901234567890123, \"a\": \"%s\"}".formatted(word).getBytes(charset);
      case TEXT -> pick(random, "", word, "{\"cut\": " + word, "a\r\n\0" + word).getBytes(charset);
      case MESSAGE_PACK ->
          BinaryBodies.msgpack(Map.of("word", word, "n", List.of(random.nextLong())));
      case AMQP_10 ->
          BinaryBodies.amqp10(
              new AmqpValue<>(pick(random, word, "{\"total\": 19.90}", Map.of("n", (short) 1))));
      case PROTOBUF ->
          BinaryBodies.order("user: 'alice' payments { cents: %s }".formatted(random.nextLong()));
      case BYTES -> notUtf8(random, random.nextInt(100));
      case LARGE -> notUtf8(random, (4 << 20) + random.nextInt(3));
    };
  }

  private static byte[] notUtf8(Random random, int more) {
    byte[] bytes = new byte[1 + more];
    random.nextBytes(bytes);
    bytes[0] = (byte) 0xff;
    return bytes;
  }

  private static Map<String, Object> table(Random random, int depth) {
    Map<String, Object> table = new HashMap<>();
    for (int left = random.nextInt(depth == 0 ? 12 : 4); left > 0; left--) {
      table.put(pick(random, "h", "x-h", "_", "0", "é/.") + text(random), value(random, depth));
    }
    return table;
  }

  private static Object value(Random random, int depth) {
    return switch (random.nextInt(depth < 3 ? TYPES : TYPES - 2)) {
      case 0 -> null;
      case 1 -> random.nextBoolean();
      case 2 -> (byte) random.nextInt();
      case 3 -> (short) random.nextInt();
      case 4 -> random.nextInt() >> random.nextInt(32);
      case 5 -> random.nextLong() >> random.nextInt(64);
      case 6 -> Float.intBitsToFloat(random.nextInt(0x7f000000)) * pick(random, 1, -1);
      case 7 ->
          pick(
              random,
              1.0,
              0.0,
              1e20,
              1e21,
              random.nextGaussian() * Math.pow(10, random.nextInt(-300, 300)));
      case 8 ->
          BigDecimal.valueOf(
              pick(random, 1990, random.nextInt()), random.nextInt(pick(random, 4, 256)));
      case 9 -> new Date(1000L * random.nextInt(Integer.MAX_VALUE));
      case 10 -> text(random);
      case 11 -> LongStringHelper.asLongString(notUtf8(random, 3));
      case 12 -> notUtf8(random, 3);
      case 13 -> text(random).getBytes(UTF_8);
      case 14 -> pick(random, "NaN", Map.of("base64", "AAAA"));
      case 15 -> table(random, depth + 1);
      default -> new ArrayList<>(table(random, depth + 1).values());
    };
  }

  private static String text(Random random) {
    return pick(random, "", "a", "é😀", "\"\\", "12") + random.nextInt(100);
  }

  private static <T> T maybe(Random random, T value) {
    return random.nextBoolean() ? value : null;
  }

  @SafeVarargs
  private static <T> T pick(Random random, T... choices) {
    return choices[random.nextInt(choices.length)];
  }

  private static byte[] pack(String packing, byte[] body) {
    var packed = new ByteArrayOutputStream();
    Unchecked.run(
        () -> {
          try (OutputStream out =
              switch (packing) {
                case "" -> packed;
                case "gzip" -> new GZIPOutputStream(packed);
                case "zip" -> new ZipOutputStream(packed);
                default -> new DeflaterOutputStream(packed);
              }) {
            if (out instanceof ZipOutputStream zip) {
              zip.putNextEntry(new ZipEntry("amqp"));
            }
            out.write(body);
          }
        });
    return packed.toByteArray();
  }

  /** A header's value in a form that is equal only where value and type are. */
  static Object typed(Object value) {
    if (value instanceof Map<?, ?> table) {
      Map<Object, Object> typed = new HashMap<>();
      table.forEach((name, item) -> typed.put(name, typed(item)));
      return typed;
    } else if (value instanceof List<?> list) {
      return list.stream().map(RandomMessage::typed).toList();
    } else if (value instanceof byte[] bytes) {
      return "bytes " + HexFormat.of().formatHex(bytes);
    }
    // The client reads each string as a LongString.
    return value instanceof String text ? LongStringHelper.asLongString(text) : value;
  }
}
