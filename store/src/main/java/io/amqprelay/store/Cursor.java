package io.amqprelay.store;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.amqprelay.message.json.ConfigException;
import io.amqprelay.message.select.MessageContent;
import java.util.Arrays;
import java.util.Base64;
import java.util.Comparator;

/** A position in a feed. Two listeners can produce the same {@code seq}, so it has the id too. */
public record Cursor(long seq, String id) {
  /** The order of CouchDB's raw collation, for ids and names of feeds. */
  public static final Comparator<String> BYTE_ORDER =
      Comparator.comparing(text -> text.getBytes(UTF_8), Arrays::compareUnsigned);

  public static final Comparator<Cursor> OLDEST_FIRST =
      Comparator.comparingLong(Cursor::seq).thenComparing(Cursor::id, BYTE_ORDER);

  public static Cursor of(MessageContent message) {
    return new Cursor(message.seq(), message.id());
  }

  /** Reads what {@link #toString} gave. */
  public static Cursor parse(String text) {
    try {
      String[] parts = new String(Base64.getUrlDecoder().decode(text.strip()), UTF_8).split(" ", 2);
      return new Cursor(Long.parseLong(parts[0]), parts[1]);
    } catch (IllegalArgumentException | IndexOutOfBoundsException e) {
      throw new ConfigException(text + " is no cursor; give the one that the last page ended with");
    }
  }

  @Override
  public String toString() {
    return Base64.getUrlEncoder().withoutPadding().encodeToString((seq + " " + id).getBytes(UTF_8));
  }
}
