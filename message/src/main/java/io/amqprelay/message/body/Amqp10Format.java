package io.amqprelay.message.body;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.databind.JsonNode;
import io.amqprelay.message.drop.RemainingPaths;
import io.amqprelay.message.json.Json;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.lang.reflect.Array;
import java.util.ArrayList;
import java.util.Date;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.apache.qpid.protonj2.buffer.ProtonBuffer;
import org.apache.qpid.protonj2.buffer.ProtonBufferAllocator;
import org.apache.qpid.protonj2.codec.CodecFactory;
import org.apache.qpid.protonj2.codec.Decoder;
import org.apache.qpid.protonj2.codec.DecoderState;
import org.apache.qpid.protonj2.codec.Encoder;
import org.apache.qpid.protonj2.types.Binary;
import org.apache.qpid.protonj2.types.DescribedType;
import org.apache.qpid.protonj2.types.Symbol;
import org.apache.qpid.protonj2.types.UnknownDescribedType;
import org.apache.qpid.protonj2.types.UnsignedByte;
import org.apache.qpid.protonj2.types.UnsignedInteger;
import org.apache.qpid.protonj2.types.UnsignedLong;
import org.apache.qpid.protonj2.types.UnsignedShort;
import org.apache.qpid.protonj2.types.messaging.AmqpSequence;
import org.apache.qpid.protonj2.types.messaging.AmqpValue;
import org.apache.qpid.protonj2.types.messaging.Data;
import org.jspecify.annotations.Nullable;

/**
 * The body sections of an AMQP 1.0 message, which RabbitMQ passes on encoded, under the type {@code
 * amqp-1.0}. A string or a binary value is read as any other body with its bytes is, so JSON in a
 * JMS text message is JSON. Maps and lists become JSON.
 *
 * @param type the message's own content type
 */
record Amqp10Format(ContentType type) implements BodyFormat {
  /** The value of the property {@code type}. */
  static final String NAME = "amqp-1.0";

  /** The one value that all the sections hold, and how to make a section of such a value. */
  private record Sections(@Nullable Object value, Function<@Nullable Object, Object> section) {}

  static boolean isDeclared(JsonNode properties) {
    return NAME.equals(properties.path("type").textValue());
  }

  @Override
  public String name() {
    return NAME;
  }

  @Override
  public BodyText decode(byte[] content) throws IOException {
    Object value = read(content).value();
    BodyText text = asText(value);
    if (text != null) {
      return text;
    }
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    try (JsonGenerator json = Json.MAPPER.createGenerator(bytes)) {
      write(value, json);
    }
    return new BodyText(ContentType.JSON, bytes.toByteArray());
  }

  private @Nullable BodyText asText(@Nullable Object value) {
    if (value instanceof Binary binary) {
      return new BodyText(type, binary.asByteArray());
    }
    return value instanceof String text ? new BodyText(type, text.getBytes(UTF_8)) : null;
  }

  private static Sections read(byte[] content) throws IOException {
    Decoder decoder = CodecFactory.getDefaultDecoder();
    DecoderState state = decoder.newDecoderState();
    List<Object> sections = new ArrayList<>();
    try (ProtonBuffer in = ProtonBufferAllocator.defaultAllocator().copy(content)) {
      while (in.isReadable()) {
        sections.add(decoder.readObject(in, state));
      }
    } catch (RuntimeException | StackOverflowError e) {
      // The library limits the depth of lists and maps, but not that of described types.
      throw new IOException("it is cut short or malformed", e);
    }
    if (sections.size() == 1 && sections.get(0) instanceof AmqpValue<?> only) {
      return new Sections(only.getValue(), AmqpValue::new);
    } else if (!sections.isEmpty() && sections.stream().allMatch(AmqpSequence.class::isInstance)) {
      List<Object> items = new ArrayList<>();
      sections.forEach(
          it -> items.addAll(requireNonNullElse(((AmqpSequence<?>) it).getValue(), List.of())));
      return new Sections(items, list -> new AmqpSequence<>((List<?>) list));
    } else if (!sections.isEmpty() && sections.stream().allMatch(Data.class::isInstance)) {
      ByteArrayOutputStream bytes = new ByteArrayOutputStream();
      sections.forEach(
          it -> bytes.writeBytes(requireNonNullElse(((Data) it).getValue(), new byte[0])));
      return new Sections(new Binary(bytes.toByteArray()), binary -> new Data((Binary) binary));
    }
    throw new IOException("it is neither one value, nor sequences, nor data");
  }

  @SuppressWarnings("JavaUtilDate") // The library gives timestamps as dates.
  private static void write(@Nullable Object value, JsonGenerator json) throws IOException {
    List<?> items = items(value);
    if (items != null) {
      json.writeStartArray();
      for (Object item : items) {
        write(item, json);
      }
      json.writeEndArray();
    } else if (value instanceof Map<?, ?> map) {
      json.writeStartObject();
      for (Map.Entry<?, ?> field : map.entrySet()) {
        json.writeFieldName(String.valueOf(field.getKey()));
        write(field.getValue(), json);
      }
      json.writeEndObject();
    } else if (value instanceof DescribedType described) {
      write(described.getDescribed(), json);
    } else if (value instanceof Binary binary) {
      json.writeTree(Json.object().put("base64", binary.asByteArray()));
    } else if (value instanceof Date date) {
      json.writeString(date.toInstant().toString());
    } else if (value instanceof UnsignedByte
        || value instanceof UnsignedShort
        || value instanceof UnsignedInteger
        || value instanceof UnsignedLong) {
      json.writeNumber(value.toString());
    } else if (value instanceof Symbol || value instanceof UUID || value instanceof Character) {
      json.writeString(value.toString());
    } else if (value == null
        || value instanceof String
        || value instanceof Boolean
        || (value instanceof Number && value.getClass().getPackageName().equals("java.lang"))) {
      json.writeObject(value);
    } else {
      throw new IOException(
          "it holds a " + value.getClass().getSimpleName() + ", which JSON cannot");
    }
  }

  /** The items of a list or an array; null for any other value. */
  private static @Nullable List<?> items(@Nullable Object value) {
    if (value != null && value.getClass().isArray()) {
      return IntStream.range(0, Array.getLength(value)).mapToObj(i -> Array.get(value, i)).toList();
    }
    return value instanceof List<?> list ? list : null;
  }

  @Override
  @SuppressWarnings("ReferenceEquality")
  public byte[] without(RemainingPaths dropped, byte[] content) throws IOException {
    Sections sections = read(content);
    Object value = sections.value();
    BodyText text = asText(value);
    Object rest;
    if (text != null) {
      byte[] bytes = text.without(dropped);
      rest =
          bytes == text.bytes()
              ? value
              : value instanceof String ? new String(bytes, UTF_8) : new Binary(bytes);
    } else {
      rest = redact(value, dropped);
    }
    if (rest == value) {
      return content;
    }
    Encoder encoder = CodecFactory.getDefaultEncoder();
    try (ProtonBuffer out = ProtonBufferAllocator.defaultAllocator().allocateHeapBuffer()) {
      encoder.writeObject(out, encoder.newEncoderState(), sections.section().apply(rest));
      byte[] bytes = new byte[out.getReadableBytes()];
      out.readBytes(bytes, 0, bytes.length);
      return bytes;
    } catch (RuntimeException e) {
      throw new IOException("what is left of it cannot be encoded", e);
    }
  }

  /** A copy without the dropped values; the value itself if it has none. */
  @SuppressWarnings("ReferenceEquality")
  private static @Nullable Object redact(@Nullable Object value, RemainingPaths dropped) {
    if (dropped.isEmpty()) {
      return value;
    }
    boolean changed = false;
    List<?> items = items(value);
    if (items != null) {
      List<@Nullable Object> rest = new ArrayList<>();
      for (Object item : items) {
        RemainingPaths inner = dropped.inItem(rest.size());
        Object left = inner == null ? null : redact(item, inner);
        changed |= left != item;
        rest.add(left);
      }
      return changed ? rest : value;
    } else if (value instanceof Map<?, ?> map) {
      Map<Object, @Nullable Object> rest = new LinkedHashMap<>();
      for (Map.Entry<?, ?> field : map.entrySet()) {
        RemainingPaths inner = dropped.inField(String.valueOf(field.getKey()));
        if (inner != null) {
          rest.put(field.getKey(), redact(field.getValue(), inner));
        }
        changed |= inner == null || rest.get(field.getKey()) != field.getValue();
      }
      return changed ? rest : value;
    } else if (value instanceof DescribedType described) {
      Object rest = redact(described.getDescribed(), dropped);
      return rest == described.getDescribed()
          ? value
          : new UnknownDescribedType(described.getDescriptor(), rest);
    }
    return value;
  }
}
