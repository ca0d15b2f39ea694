package io.amqprelay.config;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.amqprelay.message.json.Fields;
import java.util.Collections;
import java.util.EnumMap;
import java.util.Locale;
import java.util.Map;

/**
 * The true-or-false settings that a declaration spelled out. A setting that was left out differs
 * from one given with its default value: a queue or exchange with none given is used as it is.
 */
public record Flags(Map<Flag, Boolean> given) {
  public static final Flags NONE = new Flags(Map.of());

  /** A setting of {@code queue.declare} or {@code exchange.declare}. */
  public enum Flag {
    PASSIVE,
    DURABLE,
    EXCLUSIVE,
    AUTO_DELETE,
    INTERNAL;

    String key() {
      return name().toLowerCase(Locale.ROOT).replace('_', '-');
    }
  }

  static Flags read(Fields fields, Flag... allowed) {
    Map<Flag, Boolean> given = new EnumMap<>(Flag.class);
    for (Flag flag : allowed) {
      Boolean value = fields.flag(flag.key());
      if (value != null) {
        given.put(flag, value);
      }
    }
    fields.flag("no-wait");
    return new Flags(Collections.unmodifiableMap(given));
  }

  public boolean is(Flag flag) {
    return given.getOrDefault(flag, flag == Flag.DURABLE);
  }

  /** Whether any setting is given that an existing queue or exchange could contradict. */
  boolean describeAnything() {
    return given.keySet().stream().anyMatch(flag -> flag != Flag.PASSIVE);
  }

  void writeTo(ObjectNode json) {
    given.forEach((flag, value) -> json.put(flag.key(), value));
  }
}
