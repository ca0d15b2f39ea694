package io.amqprelay.message.document;

import static java.util.Objects.requireNonNull;

import io.amqprelay.message.body.BodyText;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.Map;

/** The attachments of one document, each read anew when it is asked for. */
public interface Attachments {
  <T> T read(String name, BodyText.StreamFunction<T> reader);

  default byte[] bytes(String name) {
    return read(name, InputStream::readAllBytes);
  }

  /** Those of a document that is in memory. */
  static Attachments of(Map<String, byte[]> held) {
    return new Attachments() {
      @Override
      public <T> T read(String name, BodyText.StreamFunction<T> reader) {
        try {
          return reader.apply(new ByteArrayInputStream(bytes(name)));
        } catch (IOException e) {
          throw new UncheckedIOException(e);
        }
      }

      @Override
      public byte[] bytes(String name) {
        return requireNonNull(held.get(name), name);
      }
    };
  }
}
