package io.amqprelay.relay.stream;

import java.util.Map;

/** Where a consumer starts. */
public sealed interface StreamStart {
  /** The arguments of {@code basic.consume}. */
  Map<String, Object> arguments();

  /** An ordinary queue has only its head. */
  record NoStream() implements StreamStart {
    @Override
    public Map<String, Object> arguments() {
      return Map.of();
    }
  }

  /** At an offset of a stream, whose name here is part of its documents' ids. */
  record At(String stream, long offset) implements StreamStart {
    @Override
    public Map<String, Object> arguments() {
      return Map.of(StreamPosition.OFFSET, offset);
    }
  }

  /** The stream gave nothing to check the bookmark against. Wait for a message, and look again. */
  record Unchecked() implements StreamStart {
    @Override
    public Map<String, Object> arguments() {
      return Map.of(StreamPosition.OFFSET, "first");
    }
  }
}
