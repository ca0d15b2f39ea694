package io.amqprelay.message.body;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.amqprelay.message.json.Json;
import java.nio.ByteBuffer;
import java.nio.CharBuffer;
import java.util.Arrays;
import java.util.Base64;

/**
 * The start of a body for a person to read, as the fields {@code format}, {@code body} and {@code
 * truncated}.
 */
public final class BodyPreview {
  private static final int BYTES = 8192;

  private BodyPreview() {}

  public static ObjectNode of(BodyText body) {
    byte[] start = body.start(BYTES + 1);
    boolean whole = start.length <= BYTES;
    start = whole ? start : Arrays.copyOf(start, BYTES);
    CharBuffer text = CharBuffer.allocate(2 * start.length);
    // A character that the cut has split is no error.
    boolean isText =
        !body.type().charset().newDecoder().decode(ByteBuffer.wrap(start), text, whole).isError();
    return Json.object()
        .put("format", isText ? "text" : "base64")
        .put("body", isText ? text.flip().toString() : Base64.getEncoder().encodeToString(start))
        .put("truncated", !whole);
  }
}
