package io.amqprelay.relay.read;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonNode;
import io.amqprelay.message.document.BodyText;
import io.amqprelay.message.document.MessageBody;
import io.amqprelay.message.where.Verdict;
import io.amqprelay.message.where.Where;
import io.amqprelay.relay.couch.Database;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.CharacterCodingException;
import java.nio.charset.Charset;

/** Judges a stored document by a {@code where}, as its listener would have judged the message. */
final class StoredWhere {
  private StoredWhere() {}

  /** A body that is an attachment is read from {@code db}. */
  static Verdict judge(Where where, JsonNode document, Database db) {
    if (where.readsBody() && document.path("_attachments").has("body")) {
      return db.queries()
          .attachment(document.path("_id").asText(), "body", body -> judge(where, document, body));
    }
    MessageBody body = where.readsBody() ? MessageBody.inline(document) : null;
    return body == null
        ? where.judgeText(document, null)
        : BodyText.judge(where, document, body.bytes(), body.contentType());
  }

  private static Verdict judge(Where where, JsonNode document, InputStream body)
      throws IOException {
    Charset charset = BodyText.charset(BodyText.contentType(document.path("properties")));
    try {
      return where.judge(document, BodyText.parser(Where.PARSERS, body, charset));
    } catch (JsonProcessingException | CharacterCodingException notJson) {
      return where.judgeText(document, null);
    }
  }
}
