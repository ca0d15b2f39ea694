package io.amqprelay.client.couch;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.amqprelay.message.document.NewDocument;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.util.Arrays;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import org.apache.http.entity.AbstractHttpEntity;

/** The body of {@code _bulk_docs}, streamed: neither a batch nor an attachment is ever copied. */
final class BulkDocsEntity extends AbstractHttpEntity {
  /** A multiple of three, so that the pieces of base64 join with no padding between them. */
  private static final int PIECE = 48 * 1024;

  private final List<NewDocument> documents;

  BulkDocsEntity(List<NewDocument> documents) {
    this.documents = documents;
    setContentType("application/json");
  }

  /** Takes the body's parts, to write them or to count them. */
  private interface Sink {
    void plain(byte[] bytes, int length) throws IOException;

    void base64(byte[] bytes) throws IOException;

    default void text(String text) throws IOException {
      byte[] bytes = text.getBytes(UTF_8);
      plain(bytes, bytes.length);
    }
  }

  private void emit(Sink sink) throws IOException {
    sink.text("{\"docs\":[");
    String comma = "";
    for (NewDocument document : documents) {
      sink.text(comma);
      sink.plain(document.json(), document.json().length - 1);
      String opening = ",\"_attachments\":{\"";
      for (Map.Entry<String, byte[]> attachment : document.attachments().entrySet()) {
        sink.text(opening + attachment.getKey() + "\":{\"data\":\"");
        sink.base64(attachment.getValue());
        sink.text("\"}");
        opening = ",\"";
      }
      sink.text(document.attachments().isEmpty() ? "}" : "}}");
      comma = ",";
    }
    sink.text("]}");
  }

  @Override
  public void writeTo(OutputStream out) throws IOException {
    emit(
        new Sink() {
          @Override
          public void plain(byte[] bytes, int length) throws IOException {
            out.write(bytes, 0, length);
          }

          @Override
          public void base64(byte[] bytes) throws IOException {
            for (int at = 0; at < bytes.length; at += PIECE) {
              byte[] piece = Arrays.copyOfRange(bytes, at, Math.min(at + PIECE, bytes.length));
              out.write(Base64.getEncoder().encode(piece));
            }
          }
        });
  }

  @Override
  public long getContentLength() {
    var counter =
        new Sink() {
          long total;

          @Override
          public void plain(byte[] bytes, int length) {
            total += length;
          }

          @Override
          public void base64(byte[] bytes) {
            total += (bytes.length + 2L) / 3 * 4;
          }
        };
    try {
      emit(counter);
    } catch (IOException e) {
      throw new AssertionError("counting does no I/O", e);
    }
    return counter.total;
  }

  @Override
  public InputStream getContent() {
    throw new UnsupportedOperationException("a request's body is only written");
  }

  @Override
  public boolean isRepeatable() {
    return true;
  }

  @Override
  public boolean isStreaming() {
    return false;
  }
}
