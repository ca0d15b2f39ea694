package io.amqprelay.http.api;

import io.amqprelay.http.server.HttpError;
import java.io.IOException;
import java.io.InputStream;

/** The files that the jar holds for this package. */
final class Resources {
  private Resources() {}

  static byte[] read(String folder, String name) throws IOException {
    try (InputStream in =
        Resources.class.getResourceAsStream("/io/amqprelay/http/" + folder + "/" + name)) {
      if (in == null) {
        throw new HttpError(404, "there is no file " + name);
      }
      return in.readAllBytes();
    }
  }
}
