package io.amqprelay.relay.stream;

import java.util.Map;

/** Where a consumer starts. */
public sealed interface StreamStart {
  /** The arguments of {@code basic.consume}. */
  Map<String, Object> arguments();

  /** The queue is no stream, so there is no offset. */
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
      return Map.of(OffsetHeader.NAME, offset);
    }
  }

  /** The stream is empty, so the saved offset is checked only once a message arrives. */
  record Unchecked() implements StreamStart {
    @Override
    public Map<String, Object> arguments() {
      return Map.of(OffsetHeader.NAME, "first");
    }
  }
}
