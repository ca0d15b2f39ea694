package io.amqprelay.message.document;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.amqprelay.message.body.Body;
import io.amqprelay.message.body.BodyText;
import io.amqprelay.message.body.ContentType;
import io.amqprelay.message.drop.DropPaths;
import io.amqprelay.message.json.Digest;
import io.amqprelay.message.json.Json;
import java.io.IOException;
import java.nio.charset.Charset;
import java.security.SecureRandom;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Documents' ids. A repeated message is recognized by its id conflicting with the stored one, so
 * what {@link #ofIdentified}, {@link #ofKey} and {@link #ofStreamed} give for a message must never
 * change.
 */
public final class DocumentIds {
  private static final HexFormat HEX = HexFormat.of();
  private static final int PREFIX_CHARACTERS = 16;
  private static final int HASH_BYTES = 12;
  private static final String KEYED = "k";

  /** Random, so that two relays whose clocks read the same make different ids. */
  private final String processSuffix = HEX.toHexDigits(new SecureRandom().nextLong(), 10);

  /** A new id that sorts by time: CouchDB appends those several times faster than others. */
  public String ofTime(long seq) {
    return HEX.toHexDigits(seq, 14) + processSuffix;
  }

  /** Whether an id is one of {@link #ofTime}, which no other delivery of its message gets. */
  public static boolean isOfTime(String id) {
    return !id.isEmpty() && HexFormat.isHexDigit(id.charAt(0));
  }

  /**
   * The id of a message with a {@code message_id}; else null. It starts as the message's own does,
   * so ids that sort by time (UUIDv7, ULID, counters) are appended too.
   */
  public static @Nullable String ofIdentified(String listener, AmqpMessage message) {
    String messageId = message.property("message_id");
    // The client replaces bytes that are not UTF-8, after which different properties may read the
    // same.
    if (messageId.isEmpty()
        || message
            .properties()
            .valueStream()
            .anyMatch(value -> value.asText().indexOf('\ufffd') >= 0)) {
      return null;
    }
    return "m" + prefix(messageId) + identity(listener, message).hex(HASH_BYTES);
  }

  /** A message with no further fields has the hash that it had when those did not count. */
  private static Digest identity(String listener, AmqpMessage message) {
    ObjectNode counted = MessageIdentity.countedProperties(message);
    ObjectNode headers = Json.object();
    if (counted.get("headers") instanceof ObjectNode all) {
      headers = withoutExtensions(all);
      if (all.without(headers.propertyStream().map(Map.Entry::getKey).toList()).isEmpty()) {
        counted.remove("headers");
      }
    }
    Digest digest = content(message, headers).add(listener);
    return counted.isEmpty() ? digest : digest.add(Json.canonical(counted));
  }

  /** The id of a message with these values for its {@code dedupe} template; null if it has none. */
  static @Nullable String ofKey(String listener, List<String> values) {
    Digest digest = new Digest().add(listener);
    for (String value : values) {
      // Half of a surrogate pair is hashed as a question mark, so different keys would be the same.
      if (value.indexOf('\ufffd') >= 0 || !UTF_8.newEncoder().canEncode(value)) {
        return null;
      }
      digest.add(value);
    }
    return values.isEmpty() ? null : KEYED + prefix(values.get(0)) + digest.hex(HASH_BYTES);
  }

  /** Whether a message's id is one of {@link #ofKey}, which its copies share though they differ. */
  public static boolean isOfKey(String id) {
    return id.startsWith(KEYED);
  }

  /**
   * The id of a message in the rejected database. Messages with one {@code dedupe} key may differ,
   * and until one of them is stored, each is kept.
   */
  public static String ofRejected(ReceivedMessage kept) {
    return isOfKey(kept.id())
        ? kept.id() + "-" + identity(kept.listener(), kept.message()).hex(8)
        : kept.id();
  }

  private static StringBuilder prefix(String id) {
    StringBuilder prefix = new StringBuilder();
    id.chars()
        .filter(c -> c < 128 && Character.isLetterOrDigit(c))
        .limit(PREFIX_CHARACTERS)
        .forEach(prefix::appendCodePoint);
    return prefix;
  }

  /**
   * The id of a stream's message.
   *
   * @param stream names the listener, the queue, and how often the queue was made anew
   */
  public static String ofStreamed(String stream, long offset, String fingerprint) {
    return "s" + stream + HEX.toHexDigits(offset, 12) + fingerprint;
  }

  /**
   * A hash by which to know a stream's message again. It does not say that two messages are one.
   */
  public static String fingerprint(AmqpMessage message) {
    return content(message, withoutExtensions(message.properties().path("headers"))).hex(8);
  }

  /** The fingerprint of what a {@code drop} leaves: a short value could be found from its hash. */
  public static String fingerprint(AmqpMessage message, DropPaths drop) {
    return fingerprint(
        drop.changesBody()
            ? message.withoutProperties(drop).withBody(redactedJson(message, drop))
            : message.withoutProperties(drop));
  }

  /**
   * Whether a saved hash is this message's. The release before {@code v: 2} hashed what a {@code
   * drop} left that stopped at lists, and took JSON with {@code NaN} for an empty body.
   */
  public static boolean isFingerprintOf(String saved, AmqpMessage message, DropPaths drop) {
    DropPaths earlier = drop.stoppingAtLists();
    return saved.equals(fingerprint(message, drop))
        || saved.equals(fingerprint(message, earlier))
        || (drop.changesBody()
            && saved.equals(fingerprint(message.withBody(new byte[0]), earlier)));
  }

  /** Empty for a body that is not JSON, whatever other format it has. */
  private static byte[] redactedJson(AmqpMessage message, DropPaths drop) {
    ContentType type = ContentType.of(message.properties());
    BodyText text = new BodyText(type, Body.of(message.properties(), message.body()).content());
    try {
      return withoutByteOrderMark(new BodyText(type, text.without(drop.inBody())));
    } catch (IOException notJson) {
      return new byte[0];
    }
  }

  /** What counts of a redacted body: its content, and for text not a byte order mark. */
  static byte[] hashedContent(Body redacted) {
    return redacted.decodedFrom() != null || redacted.content().length == 0
        ? redacted.content()
        : withoutByteOrderMark(redacted.text());
  }

  private static byte[] withoutByteOrderMark(BodyText json) {
    Charset charset = json.type().charset();
    return charset.equals(UTF_8)
        ? json.jsonInUtf8()
        : new String(json.jsonInUtf8(), UTF_8).getBytes(charset);
  }

  /** The headers whose names do not start with {@code x-}. */
  private static ObjectNode withoutExtensions(JsonNode headers) {
    ObjectNode plain = Json.object();
    headers.forEachEntry(
        (name, value) -> {
          if (!name.startsWith("x-")) {
            plain.set(name, value);
          }
        });
    return plain;
  }

  private static Digest content(AmqpMessage message, ObjectNode headers) {
    return new Digest()
        .add(message.property("message_id"))
        .add(message.exchange())
        .add(message.routingKey())
        .add(headers.isEmpty() ? new byte[0] : Json.canonical(headers))
        .add(message.body());
  }
}
