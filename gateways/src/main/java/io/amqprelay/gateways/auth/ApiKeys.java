package io.amqprelay.gateways.auth;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.util.Objects.requireNonNullElse;

import io.amqprelay.client.connect.Environment;
import io.amqprelay.message.json.ConfigException;
import io.amqprelay.message.json.Digest;
import java.security.MessageDigest;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The API keys and their rights. Only digests are kept, and no message quotes an entry. */
public final class ApiKeys {
  public static final String VARIABLE = "RELAY_API_KEYS";

  private record Entry(String digest, Set<Right> rights, String name) {}

  private final List<Entry> entries;

  private ApiKeys(List<Entry> entries) {
    this.entries = entries;
  }

  public static ApiKeys fromEnvironment() {
    return parse(Environment.PROCESS.secret(VARIABLE).orElse(""));
  }

  /**
   * Reads entries such as {@code KEY,OTHER:read+publish,THIRD::ada}, or one on each line.
   *
   * @throws ConfigException naming the bad entry by its number
   */
  public static ApiKeys parse(String text) {
    List<Entry> entries = new ArrayList<>();
    String[] items = text.split("[,\n]", -1);
    for (int i = 0; i < items.length; i++) {
      if (!items[i].isBlank()) {
        entries.add(
            entry(items[i], VARIABLE + ", entry " + (i + 1), "key " + (entries.size() + 1)));
      }
    }
    return new ApiKeys(List.copyOf(entries));
  }

  private static Entry entry(String text, String where, String unnamed) {
    String[] parts = text.split(":", 3);
    String key = parts[0].strip();
    if (!key.matches("[!-~]+")) {
      throw new ConfigException(where, "a key needs one or more ASCII characters, and no space");
    }
    String name = parts.length == 3 ? parts[2].strip() : unnamed;
    if (!name.matches("(?U)[\\p{Print}&&[^:]]{1,100}")) {
      throw new ConfigException(
          where, "a second colon must be followed by a name of up to 100 characters");
    }
    if (parts.length == 1 || (parts.length == 3 && parts[1].isBlank())) {
      return new Entry(digest(key), EnumSet.allOf(Right.class), name);
    }
    Set<Right> rights = EnumSet.noneOf(Right.class);
    for (String word : parts[1].split("\\+", -1)) {
      rights.add(right(word.strip(), where));
    }
    return new Entry(digest(key), rights, name);
  }

  private static Right right(String word, String where) {
    return Arrays.stream(Right.values())
        .filter(right -> right.word().equalsIgnoreCase(word))
        .findFirst()
        .orElseThrow(
            () ->
                new ConfigException(
                    where,
                    "a colon must be followed by some of read, publish, subscribe, retry and admin,"
                        + " joined by +"));
  }

  public boolean isEmpty() {
    return entries.isEmpty();
  }

  /** None for an unknown key. The time taken does not depend on how nearly a key matches. */
  public Set<Right> rights(@Nullable String key) {
    Set<Right> rights = EnumSet.noneOf(Right.class);
    if (key != null) {
      byte[] given = digest(key).getBytes(US_ASCII);
      for (Entry entry : entries) {
        if (MessageDigest.isEqual(given, entry.digest().getBytes(US_ASCII))) {
          rights.addAll(entry.rights());
        }
      }
    }
    return rights;
  }

  /** The name of a known key. One without a name is called by its place, as in "key 2". */
  public String name(@Nullable String key) {
    String given = digest(requireNonNullElse(key, ""));
    return entries.stream()
        .filter(it -> it.digest().equals(given))
        .map(Entry::name)
        .findFirst()
        .orElse("");
  }

  private static String digest(String key) {
    return new Digest().add(key).hex(32);
  }
}
