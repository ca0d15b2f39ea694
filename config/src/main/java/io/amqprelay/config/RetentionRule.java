package io.amqprelay.config;

import com.fasterxml.jackson.databind.JsonNode;
import io.amqprelay.message.json.ConfigException;
import io.amqprelay.message.json.DurationText;
import io.amqprelay.message.json.Fields;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;

/**
 * How long the messages under one database name are kept.
 *
 * @param period the time whose messages share a database
 */
public record RetentionRule(Duration keep, Duration period) {
  static final String KEY = "retention";

  private static final int MAX_PERIODS = 400;
  private static final Duration LONGEST = Duration.ofDays(36_500);

  /** Leaves room for the endings of a period and of its index. */
  private static final int LONGEST_NAME = 190;

  private static final long DAY = 86_400;

  /** The rules by database name. {@code databases} are the names that may have one. */
  static Map<String, RetentionRule> readAll(Fields document, List<String> databases) {
    JsonNode json = document.value(KEY);
    if (json == null) {
      return Map.of();
    }
    if (!json.isObject() || json.valueStream().anyMatch(it -> !it.isObject() && !it.isNull())) {
      throw document.error(
          KEY,
          "must be an object such as {\"%s\": {\"keep\": \"90d\"}}".formatted(databases.get(0)));
    }
    Map<String, RetentionRule> rules = new HashMap<>();
    for (Map.Entry<String, JsonNode> entry : json.properties()) {
      if (!entry.getValue().isNull()) {
        String path = document.path(KEY) + "." + entry.getKey();
        checkName(entry.getKey(), databases, path);
        rules.put(entry.getKey(), read(entry.getValue(), path));
      }
    }
    return Map.copyOf(rules);
  }

  private static void checkName(String db, List<String> databases, String path) {
    if (db.equals(databases.get(0) + "-rejected")) {
      throw new ConfigException(path, "rejected messages never expire; leave this out");
    } else if (!databases.contains(db)) {
      throw new ConfigException(
          path, "is neither message-db nor in allowed-dbs; use " + String.join(", ", databases));
    } else if (db.length() > LONGEST_NAME) {
      throw new ConfigException(
          path, "a name with retention may have " + LONGEST_NAME + " characters at most");
    }
  }

  static RetentionRule read(JsonNode json, String path) {
    Fields fields = new Fields(json, path);
    Duration keep = duration(fields, "keep");
    Duration period = duration(fields, "period");
    fields.refuseUnknown();
    if (keep == null) {
      throw fields.error("keep", "is missing; give a duration such as \"90d\"");
    } else if (period != null && keep.compareTo(period.multipliedBy(MAX_PERIODS)) > 0) {
      throw fields.error(
          "period",
          "makes more than %s periods of keep; give a longer one, or leave it out to get %s"
              .formatted(MAX_PERIODS, DurationText.of(defaultPeriod(keep))));
    }
    return new RetentionRule(keep, period == null ? defaultPeriod(keep) : period);
  }

  private static @Nullable Duration duration(Fields fields, String key) {
    JsonNode value = fields.value(key);
    if (value == null) {
      return null;
    }
    Duration duration = DurationText.parse(value.asText());
    if (duration == null || duration.isZero() || duration.compareTo(LONGEST) > 0) {
      throw fields.error(
          key, "must be a whole number and s, m, h or d, such as \"90d\", from 1s to 36500d");
    }
    return duration;
  }

  /** The longest round length that fits six times. */
  public static Duration defaultPeriod(Duration keep) {
    return Duration.ofSeconds(
        LongStream.of(365 * DAY, 30 * DAY, 7 * DAY, DAY, 6 * 3_600, 3_600, 600, 60, 10)
            .filter(seconds -> 6 * seconds <= keep.toSeconds())
            .findFirst()
            .orElse(1));
  }
}
