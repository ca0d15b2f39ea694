package io.amqprelay.gateways.redis;

import com.fasterxml.jackson.databind.JsonNode;
import io.amqprelay.message.json.ConfigException;
import io.amqprelay.message.json.Fields;
import java.util.Arrays;
import java.util.List;

/** Which channels come in from Redis, and which go out to it. No name does both. */
record ChannelPatterns(List<Glob> in, List<Glob> out) {
  static ChannelPatterns read(Fields options) {
    return new ChannelPatterns(
        options.list("in", ChannelPatterns::glob), options.list("out", ChannelPatterns::glob));
  }

  private static Glob glob(JsonNode pattern, String path) {
    if (!pattern.isTextual() || pattern.textValue().isEmpty()) {
      throw new ConfigException(path, "must be a pattern, such as \"chat.*\"");
    }
    try {
      return new Glob(Fields.checkName(pattern.textValue(), path));
    } catch (IllegalArgumentException e) {
      throw new ConfigException(path, String.valueOf(e.getMessage()));
    }
  }

  /** A Redis message carries no origin, so what could come back in is never sent out. */
  boolean goesOut(byte[] name) {
    return out.stream().anyMatch(glob -> glob.matches(name))
        && in.stream().noneMatch(glob -> glob.matches(name));
  }

  /** Redis sends a message once for each pattern that matches. The first pattern's copy counts. */
  boolean isRepeat(byte[] pattern, byte[] channel) {
    return in.stream()
        .takeWhile(glob -> !Arrays.equals(glob.bytes(), pattern))
        .anyMatch(earlier -> earlier.matches(channel));
  }
}
