package io.amqprelay.relay.document;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.util.zip.DeflaterOutputStream;
import java.util.zip.GZIPOutputStream;

/** Packs bodies as a publisher does. */
final class CompressedBodies {
  private CompressedBodies() {}

  static byte[] pack(String encoding, byte[] content) throws IOException {
    var packed = new ByteArrayOutputStream();
    try (OutputStream out =
        encoding.equals("gzip") ? new GZIPOutputStream(packed) : new DeflaterOutputStream(packed)) {
      out.write(content);
    }
    return packed.toByteArray();
  }
}
