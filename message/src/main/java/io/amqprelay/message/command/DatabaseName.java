package io.amqprelay.message.command;

import com.fasterxml.jackson.databind.JsonNode;
import io.amqprelay.message.json.ConfigException;
import java.util.regex.Pattern;

/** CouchDB's rule for the names of databases. */
public final class DatabaseName {
  /** CouchDB allows 238 characters, and the name of the rejected database is nine longer. */
  private static final Pattern VALID = Pattern.compile("[a-z][a-z0-9_$()+/-]{0,228}");

  private DatabaseName() {}

  public static String read(JsonNode name, String path) {
    if (!name.isTextual()) {
      throw new ConfigException(path, "must be a database's name");
    }
    return check(name.textValue(), path);
  }

  public static String check(String name, String path) {
    if (!VALID.matcher(name).matches()) {
      throw new ConfigException(
          path,
          "CouchDB cannot name a database \""
              + name
              + "\"; start with a lower-case letter, and use up to 229 of a-z, 0-9 and _$()+-/");
    }
    return name;
  }
}
