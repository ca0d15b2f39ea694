package io.amqprelay.relay.transfer;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.core.StreamReadConstraints;
import com.fasterxml.jackson.core.exc.StreamConstraintsException;
import com.fasterxml.jackson.core.io.JsonStringEncoder;
import com.fasterxml.jackson.core.util.ByteArrayBuilder;
import io.amqprelay.message.document.NewDocument;
import io.amqprelay.message.json.ConfigException;
import io.amqprelay.message.json.Json;
import io.amqprelay.message.template.FeedName;
import io.amqprelay.store.NewMessage;
import io.amqprelay.store.StateChange;
import java.io.IOException;
import java.io.InputStream;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Reads one document of an export. It builds no tree, and copies each number as it is spelled. */
final class ExportedDocument {
  /** Twice what CouchDB takes by default. Only attachments may be larger. */
  static final int DOCUMENT_BYTES = 16 << 20;

  private static final JsonFactory PARSERS =
      JsonFactory.builder()
          .streamReadConstraints(
              StreamReadConstraints.builder()
                  .maxStringLength(DOCUMENT_BYTES)
                  .maxNameLength(DOCUMENT_BYTES)
                  .build())
          .build();

  private final ByteArrayBuilder json;
  private final JsonParser parser;
  private final JsonGenerator copy;
  private final Map<String, byte[]> attachments = new HashMap<>();
  private String id = "";
  private String format = "";
  private @Nullable Long seq;
  private boolean hasFeed;
  private boolean hasLongFeedName;
  private @Nullable StateChange state;

  /**
   * A message, and its state if it is a dead letter that has one.
   *
   * @param hasLongFeedName whether a feed's name is past {@link FeedName}'s limit, as earlier
   *     releases allowed
   */
  record Item(NewMessage message, @Nullable StateChange state, boolean hasLongFeedName) {}

  private ExportedDocument(JsonParser parser, JsonGenerator copy, ByteArrayBuilder json) {
    this.json = json;
    this.parser = parser;
    this.copy = copy;
  }

  /**
   * Null for blank input.
   *
   * @throws ConfigException if it is JSON, but not a stored message
   */
  static @Nullable Item read(InputStream line) throws IOException {
    ByteArrayBuilder json = new ByteArrayBuilder();
    try (JsonParser parser = PARSERS.createParser(line);
        JsonGenerator copy = Json.MAPPER.createGenerator(json)) {
      parser.enable(JsonParser.Feature.STRICT_DUPLICATE_DETECTION);
      if (parser.nextToken() == null) {
        return null;
      }
      ExportedDocument read = new ExportedDocument(parser, copy, json);
      read.document();
      copy.flush();
      return new Item(read.item(json.toByteArray()), read.state, read.hasLongFeedName);
    }
  }

  private void document() throws IOException {
    check(parser.isExpectedStartObjectToken(), "it is not a JSON object");
    copy.writeStartObject();
    for (String name = parser.nextFieldName(); name != null; name = parser.nextFieldName()) {
      parser.nextToken();
      if (name.equals("_attachments")) {
        readAttachments();
      } else if (name.equals(MessageExport.STATE)) {
        state = StateChange.read(Json.MAPPER.readTree(parser));
      } else if (name.equals("_rev")) {
        parser.skipChildren();
      } else {
        note(name);
        copy.writeFieldName(name);
        copyValue(name.equals("feed"));
      }
    }
    copy.writeEndObject();
    check(parser.nextToken() == null, "more follows its document");
  }

  private void note(String name) throws IOException {
    JsonToken token = parser.currentToken();
    boolean isText = token == JsonToken.VALUE_STRING;
    switch (name) {
      case "_id" -> id = isText ? parser.getText() : "";
      case "format" -> format = isText ? parser.getText() : "";
      case "seq" -> seq = token.isNumeric() ? parser.getLongValue() : null;
      case "feed" -> hasFeed = isText || token == JsonToken.START_ARRAY;
      default -> check(!name.startsWith("_"), "it has a field of CouchDB's own, such as _deleted");
    }
  }

  private void copyValue(boolean isFeed) throws IOException {
    for (int depth = 0; ; parser.nextToken()) {
      JsonToken token = parser.currentToken();
      hasLongFeedName |=
          isFeed && token == JsonToken.VALUE_STRING && !FeedName.fits(parser.getText());
      if (token.isNumeric()) {
        copy.writeNumber(parser.getText());
      } else {
        copy.copyCurrentEvent(parser);
      }
      if (json.size() > DOCUMENT_BYTES) {
        throw new StreamConstraintsException("the document is too large");
      }
      depth += token.isStructStart() ? 1 : token.isStructEnd() ? -1 : 0;
      if (depth == 0) {
        return;
      }
    }
  }

  private void readAttachments() throws IOException {
    check(parser.isExpectedStartObjectToken(), "its _attachments is not an object");
    for (String name = parser.nextFieldName(); name != null; name = parser.nextFieldName()) {
      attachments.put(new String(JsonStringEncoder.getInstance().quoteAsString(name)), data());
    }
  }

  private byte[] data() throws IOException {
    check(parser.nextToken() == JsonToken.START_OBJECT, "an attachment is not an object");
    byte[] data = null;
    for (String name = parser.nextFieldName(); name != null; name = parser.nextFieldName()) {
      if (parser.nextToken() == JsonToken.VALUE_STRING && name.equals("data")) {
        data = decode();
      }
      parser.skipChildren();
    }
    if (data == null) {
      throw new ConfigException("an attachment has no data; export writes that, and find does not");
    }
    return data;
  }

  private byte[] decode() throws IOException {
    ByteArrayBuilder bytes = new ByteArrayBuilder();
    try {
      parser.readBinaryValue(bytes);
    } catch (IllegalArgumentException e) {
      throw new ConfigException("an attachment's data is not base64, or is cut short");
    }
    return bytes.toByteArray();
  }

  private NewMessage item(byte[] json) {
    check(
        !id.isEmpty() && !id.startsWith("_"), "it is no stored message: it needs a message's _id");
    check(hasFeed, "it is no stored message: it has no feed");
    if (seq == null) {
      throw new ConfigException("it is no stored message: it has no seq");
    }
    check(
        !format.equals("attachment") || attachments.containsKey("body"),
        "its body is an attachment, which the line lacks");
    return new NewMessage(new NewDocument(id, json, attachments), seq, true);
  }

  private static void check(boolean holds, String otherwise) {
    if (!holds) {
      throw new ConfigException(otherwise);
    }
  }
}
