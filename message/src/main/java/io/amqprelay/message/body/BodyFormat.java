package io.amqprelay.message.body;

import io.amqprelay.message.drop.RemainingPaths;
import java.io.IOException;

/**
 * A binary format that a message or its listener declares. A new one is a class, and an item of
 * {@link Body#declaredFormat}. An exception's text is logged, so it quotes nothing of the body.
 */
public interface BodyFormat {
  /** A larger body is not decoded, since its values would take many times its size in memory. */
  int MAX_BYTES = 4 << 20;

  int MAX_VALUES = 200_000;

  /** What a stored document calls it. */
  String name();

  /** The body as JSON or other text. */
  BodyText decode(byte[] content) throws IOException;

  /** The body in this same format without the dropped values; the same array if it has none. */
  byte[] without(RemainingPaths dropped, byte[] content) throws IOException;
}
