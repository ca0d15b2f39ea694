package io.amqprelay.message.body;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.util.zip.DeflaterOutputStream;
import java.util.zip.GZIPOutputStream;
import java.util.zip.ZipEntry;
import java.util.zip.ZipOutputStream;

/** Packs bodies as a publisher does. */
public final class CompressedBodies {
  private CompressedBodies() {}

  public static byte[] pack(String encoding, byte[] content) throws IOException {
    var packed = new ByteArrayOutputStream();
    try (OutputStream out =
        switch (encoding) {
          case "gzip" -> new GZIPOutputStream(packed);
          case "zip" -> new ZipOutputStream(packed);
          default -> new DeflaterOutputStream(packed);
        }) {
      if (out instanceof ZipOutputStream zip) {
        zip.putNextEntry(new ZipEntry("amqp"));
      }
      out.write(content);
    }
    return packed.toByteArray();
  }
}
