package io.amqprelay.message.document;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.amqprelay.message.drop.DropPaths;
import io.amqprelay.message.json.Digest;
import io.amqprelay.message.json.Json;
import java.security.SecureRandom;
import java.util.HexFormat;
import java.util.List;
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
    // The client replaces bytes that are not UTF-8, after which different ids may read the same.
    if (messageId.isEmpty() || messageId.indexOf('\ufffd') >= 0) {
      return null;
    }
    return "m" + prefix(messageId) + content(message).add(listener).hex(HASH_BYTES);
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

  /** The same for each delivery of a message, and for a publisher's second copy. */
  public static String fingerprint(AmqpMessage message) {
    return content(message).hex(8);
  }

  /** The same, of what a {@code drop} leaves: a short value could be found from its hash. */
  public static String fingerprint(AmqpMessage message, DropPaths drop) {
    byte[] unpacked = drop.changesBody() ? Compression.unpack(message) : null;
    return fingerprint(
        Redaction.of(message, requireNonNullElse(unpacked, message.body()), drop).message());
  }

  private static Digest content(AmqpMessage message) {
    ObjectNode headers = Json.object();
    // The broker and its plugins change the x- headers from one delivery to the next.
    message
        .properties()
        .path("headers")
        .forEachEntry(
            (name, value) -> {
              if (!name.startsWith("x-")) {
                headers.set(name, value);
              }
            });
    return new Digest()
        .add(message.property("message_id"))
        .add(message.exchange())
        .add(message.routingKey())
        .add(headers.isEmpty() ? new byte[0] : Json.canonical(headers))
        .add(message.body());
  }
}
