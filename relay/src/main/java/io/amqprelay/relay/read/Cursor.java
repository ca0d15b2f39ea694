package io.amqprelay.relay.read;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.amqprelay.message.json.ConfigException;
import java.util.Base64;

/** A position in a feed. Two listeners can produce the same {@code seq}, so it has the id too. */
public record Cursor(long seq, String id) {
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
