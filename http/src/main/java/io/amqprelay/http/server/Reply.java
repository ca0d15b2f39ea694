package io.amqprelay.http.server;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.amqprelay.message.json.Json;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.util.function.Consumer;

/** What a route answers. */
public record Reply(int status, String contentType, Body body) {
  public static final String JSON = "application/json";

  private static final String DOWNLOAD = "application/octet-stream";

  /** Written once. A failure after the first flush can only cut the connection. */
  public interface Body {
    void writeTo(OutputStream out) throws IOException, InterruptedException;
  }

  /** A body that is written later, and holds no thread meanwhile. */
  record Streamed(Consumer<OpenResponse> start) implements Body {
    @Override
    public void writeTo(OutputStream out) {}
  }

  /** A 200 that stays open. Nothing is sent until {@code start}'s response has some content. */
  public static Reply stream(String contentType, Consumer<OpenResponse> start) {
    return new Reply(200, contentType, new Streamed(start));
  }

  /** The value is anything that Jackson can write. */
  public static Reply json(int status, Object value) {
    return new Reply(status, JSON, out -> out.write(Json.MAPPER.writeValueAsBytes(value)));
  }

  /** Bytes that a browser saves, and never shows or runs, whatever they are. */
  public static Reply download(Body body) {
    return new Reply(200, DOWNLOAD, body);
  }

  boolean isDownload() {
    return contentType.equals(DOWNLOAD);
  }

  public static Reply bytes(int status, String contentType, byte[] bytes) {
    return new Reply(status, contentType, out -> out.write(bytes));
  }

  public static Reply text(int status, String contentType, String text) {
    return bytes(status, contentType, text.getBytes(UTF_8));
  }

  /** A file of this module's resources; a 404 if there is none. */
  public static byte[] resource(String path) throws IOException {
    try (InputStream in = Reply.class.getResourceAsStream("/io/amqprelay/http/" + path)) {
      if (in == null) {
        throw new HttpError(404, "there is no file " + path.substring(path.indexOf('/') + 1));
      }
      return in.readAllBytes();
    }
  }

  static Reply error(int status, String cause) {
    return json(status, Json.object().put("error", cause));
  }
}
