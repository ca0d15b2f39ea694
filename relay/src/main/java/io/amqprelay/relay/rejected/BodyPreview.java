package io.amqprelay.relay.rejected;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.amqprelay.message.json.Json;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.CharBuffer;
import java.nio.charset.Charset;
import java.util.Base64;

/** The start of a rejected message's body, as fields of its document. */
final class BodyPreview {
  private static final int BYTES = 8192;

  private BodyPreview() {}

  static ObjectNode read(InputStream body, Charset charset) throws IOException {
    byte[] start = body.readNBytes(BYTES);
    boolean whole = body.read() < 0;
    CharBuffer text = CharBuffer.allocate(2 * start.length);
    // A character that the cut has split is no error.
    boolean isText = !charset.newDecoder().decode(ByteBuffer.wrap(start), text, whole).isError();
    return Json.object()
        .put("format", isText ? "text" : "base64")
        .put("body", isText ? text.flip().toString() : Base64.getEncoder().encodeToString(start))
        .put("truncated", !whole);
  }
}
