package io.amqprelay.message.body;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.databind.JsonNode;
import io.amqprelay.message.drop.RemainingPaths;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/**
 * A message's body in its three stages: the bytes as they were sent; the {@link #content}, which is
 * those unpacked; and the {@link #text} that the content's format gives. Each is worked out when it
 * is first needed. Not thread-safe.
 */
public final class Body {
  private final JsonNode properties;
  private final byte[] bytes;
  private final boolean mayBePacked;
  private final @Nullable BodyFormat format;

  private byte @Nullable [] content;
  private @Nullable BodyText text;
  private @Nullable String undecodable;

  private Body(
      JsonNode properties, byte[] bytes, boolean mayBePacked, @Nullable BodyFormat format) {
    this.properties = properties;
    this.bytes = bytes;
    this.mayBePacked = mayBePacked;
    this.format = format;
  }

  /** The body of a message with these properties, which are as a stored document has them. */
  public static Body of(JsonNode properties, byte[] sent) {
    return new Body(properties, sent, true, declaredFormat(properties));
  }

  /** A body that is unpacked already, though its properties may declare a packing. */
  public static Body unpacked(JsonNode properties, byte[] content) {
    return new Body(properties, content, false, declaredFormat(properties));
  }

  /** This body in a format that its listener declares. */
  public Body in(BodyFormat declared) {
    return new Body(properties, bytes, mayBePacked, declared);
  }

  /** Null for text, and for bytes of a format that the relay does not know. */
  static @Nullable BodyFormat declaredFormat(JsonNode properties) {
    if (Amqp10Format.isDeclared(properties)) {
      return new Amqp10Format(ContentType.of(properties).inUtf8());
    }
    return MessagePackFormat.isDeclared(properties) ? new MessagePackFormat() : null;
  }

  /** Whether a body of this size is its own {@link #text}, and so can be judged as a stream. */
  public static boolean isOwnText(JsonNode properties, boolean unpacked, long size) {
    // Packing adds far less than a mebibyte to content that does not shrink.
    boolean mayUnpack =
        !unpacked && size < Compression.LIMIT + (1 << 20) && Compression.isDeclared(properties);
    return !mayUnpack && (size > BodyFormat.MAX_BYTES || declaredFormat(properties) == null);
  }

  /** What the body unpacks to; its own bytes if it is not packed, or does not unpack. */
  public byte[] content() {
    if (content == null) {
      byte[] inside =
          mayBePacked ? Compression.unpack(Compression.encoding(properties, bytes), bytes) : null;
      content = requireNonNullElse(inside, bytes);
    }
    return content;
  }

  @SuppressWarnings("ReferenceEquality")
  public boolean isPacked() {
    return content() != bytes;
  }

  /** The bytes as they were sent; those of an {@link #unpacked} body are packed again. */
  public byte[] asDeclared() {
    return mayBePacked ? bytes : Compression.pack(properties, bytes);
  }

  /**
   * The content as its format decodes it. Content that is not in its declared format is taken as it
   * is.
   */
  public BodyText text() {
    if (text == null) {
      text = new BodyText(ContentType.of(properties), content());
      if (format != null) {
        try {
          if (content().length > BodyFormat.MAX_BYTES) {
            throw new IOException("it has over " + (BodyFormat.MAX_BYTES >> 20) + " MiB");
          }
          text = format.decode(content());
        } catch (IOException e) {
          undecodable = "it cannot be read as " + format.name() + ": " + e.getMessage();
        }
      }
    }
    return text;
  }

  /** Why the content is not in its declared format; null if it is, or none is declared. */
  public @Nullable String undecodable() {
    text();
    return undecodable;
  }

  /** The format that the {@link #text} was decoded from; null if the text is the content itself. */
  public @Nullable BodyFormat decodedFrom() {
    return undecodable() == null ? format : null;
  }

  /**
   * The unpacked body without the dropped values, in its own format; this body if it has none.
   *
   * @throws IOException if that cannot be done for certain; the text quotes nothing of the body
   */
  @SuppressWarnings("ReferenceEquality")
  public Body without(RemainingPaths dropped) throws IOException {
    if (dropped.isEmpty() || (content().length == 0 && decodedFrom() == null)) {
      return this;
    }
    BodyFormat binary = decodedFrom();
    if (binary == null && undecodable != null && !text().isJson()) {
      throw new IOException(undecodable);
    }
    byte[] rest = binary == null ? text().without(dropped) : binary.without(dropped, content());
    if (rest == content()) {
      return this;
    }
    Body redacted = new Body(properties, rest, mayBePacked && !isPacked(), format);
    if (binary != null) {
      // Protobuf's text would show a removed field with its default value.
      BodyText decoded = binary.decode(rest);
      redacted.text = new BodyText(decoded.type(), decoded.without(dropped));
    }
    return redacted;
  }
}
