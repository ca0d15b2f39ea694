package io.amqprelay.relay.read;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonNode;
import io.amqprelay.message.document.BodyText;
import io.amqprelay.message.document.MessageBody;
import io.amqprelay.message.filter.Filter;
import io.amqprelay.relay.couch.Database;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.CharacterCodingException;
import java.nio.charset.Charset;

/** Judges a stored document by a filter. */
final class StoredFilter {
  private StoredFilter() {}

  /** Like {@link Filter#matches}, and decodes a body that is stored as bytes. */
  static boolean matches(Filter filter, JsonNode document, Database db) {
    if (!filter.readsBody() || !filter.dates().cover(document)) {
      return filter.matches(document);
    } else if (document.path("_attachments").has("body")) {
      Charset charset = BodyText.charset(BodyText.contentType(document.path("properties")));
      return db.queries()
          .attachment(
              document.path("_id").asText(), "body", body -> matches(filter, body, charset));
    }
    boolean parsed = document.path("format").asText().equals("json") && !document.has("original");
    MessageBody body = parsed ? null : MessageBody.inline(document);
    return body == null
        ? filter.matches(document)
        : BodyText.matches(filter, body.bytes(), body.contentType());
  }

  private static boolean matches(Filter filter, InputStream body, Charset charset)
      throws IOException {
    try {
      return filter.matchesBody(BodyText.parser(Feeds.ATTACHMENTS, body, charset));
    } catch (JsonProcessingException | CharacterCodingException notJson) {
      return false;
    }
  }
}
