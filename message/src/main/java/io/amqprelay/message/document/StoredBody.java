package io.amqprelay.message.document;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.MissingNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.amqprelay.message.body.Body;
import io.amqprelay.message.body.BodyText;
import io.amqprelay.message.body.Compression;
import io.amqprelay.message.body.ContentType;
import io.amqprelay.message.json.Json;
import io.amqprelay.message.json.StrictText;
import io.amqprelay.message.spelling.JsonSpelling;
import java.io.IOException;
import java.nio.charset.Charset;
import java.nio.charset.CharsetEncoder;
import java.util.HexFormat;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Reads back the body that {@link BodyFields}, or an earlier release, put into a document: as the
 * text that its listener judged, and as the bytes that were sent.
 */
public final class StoredBody {
  /** As {@code sent_as}, or as a key in it, this marks an edited document. */
  private static final String EDITED = "edited";

  private final JsonNode document;
  private final Attachments attachments;
  private final JsonNode sentAs;
  private final String format;

  public StoredBody(JsonNode document, Attachments attachments) {
    this.document = document;
    this.attachments = attachments;
    sentAs = document.path(DocumentFields.SENT_AS);
    format = document.path("format").asText();
  }

  /** The body of a document that is not written yet. */
  public static StoredBody of(NewDocument unwritten) {
    ObjectNode document = (ObjectNode) Json.read(unwritten.json());
    unwritten
        .attachments()
        .forEach(
            (name, bytes) ->
                document
                    .withObjectProperty("_attachments")
                    .putObject(name)
                    .put("length", bytes.length));
    return new StoredBody(document, Attachments.of(unwritten.attachments()));
  }

  /** The text that conditions read; null if the body was not stored. */
  public @Nullable BodyText text() {
    ObjectNode properties = properties();
    ContentType type = ContentType.of(properties);
    boolean unpacked = document.path("unpacked").asBoolean();
    boolean decoded = sentAs.has("format");
    if (isAttached()) {
      long size = document.at("/_attachments/body/length").asLong();
      if (size > BodyText.STRING_BYTES && (decoded || Body.isOwnText(properties, unpacked, size))) {
        return new BodyText(
            decoded ? type.inUtf8() : type,
            new BodyText.Source() {
              @Override
              public <T> T read(BodyText.StreamFunction<T> reader) {
                return attachments.read("body", reader);
              }
            });
      }
    }
    byte[] bytes = asStored();
    if (bytes == null) {
      return null;
    } else if (format.equals("json")) {
      return new BodyText(ContentType.JSON, bytes);
    } else if (decoded || isRecoded(bytes, type)) {
      return new BodyText(type.inUtf8(), bytes);
    }
    return (unpacked ? Body.unpacked(properties, bytes) : Body.of(properties, bytes)).text();
  }

  public boolean isAttached() {
    return document.path("_attachments").has("body");
  }

  /**
   * The body as the document has it: unpacked and decoded, with JSON and text in UTF-8. Null if it
   * was not stored.
   */
  public byte @Nullable [] asStored() {
    JsonNode body = document.path("body");
    if (isAttached()) {
      return attachments.bytes("body");
    }
    return switch (body.isMissingNode() ? "none" : format) {
      case "json" ->
          hasOriginal() ? document.get("original").asText().getBytes(UTF_8) : Json.bytes(body);
      case "text" -> body.asText().getBytes(UTF_8);
      case "base64" -> base64(body);
      default -> null;
    };
  }

  /**
   * An inline JSON body as its sender spelled it, unpacked; null for others, or if that is lost.
   */
  public @Nullable String spelledJson() {
    if (!format.equals("json") || !document.has("body")) {
      return null;
    } else if (hasOriginal()) {
      return document.get("original").asText();
    } else if (!sentAs.isObject()) {
      return JsonSpelling.restore(value(), sentAs);
    }
    byte[] kept = sentAs.has("format") ? null : keptBytes();
    return kept == null ? null : Body.of(properties(), kept).text().string();
  }

  /** Null if an edit has left something that is no base64. */
  private static byte @Nullable [] base64(JsonNode text) {
    try {
      return text.binaryValue();
    } catch (IOException e) {
      return null;
    }
  }

  /** Whether {@code original} is there, and {@code body} has not been changed since. */
  private boolean hasOriginal() {
    JsonNode original = document.path("original");
    if (!original.isTextual()) {
      return false;
    }
    String json = StrictText.withoutByteOrderMark(original.textValue());
    // CouchDB keeps one of a repeated key's values, so such a text never has the body's tokens.
    return JsonFidelity.hasRepeatedKey(json)
        ? !isEdited()
        : JsonFidelity.of(json) != JsonFidelity.NONE
            && JsonSpelling.check(json).equals(JsonSpelling.check(value()));
  }

  /**
   * Whether these are text that was sent in another charset than the UTF-8 in which it is stored.
   */
  private boolean isRecoded(byte[] stored, ContentType type) {
    if (type.charset().equals(UTF_8)
        || format.equals("base64")
        || isAttached()
        || document.path(DocumentFields.EXACT_BYTES).booleanValue()) {
      return false;
    }
    // The first release marked no raw text, but only "body": "raw" stored JSON as text.
    return !(format.equals("text")
        && !hasExactBytes()
        && BodyFields.of(Body.unpacked(properties(), stored)).isJson());
  }

  /** The attachment that is the sender's bytes, and can be streamed; null if there is none. */
  public @Nullable String sentAttachment() {
    if (document.path("_attachments").has(DocumentFields.SENT_ATTACHMENT) && isValueAsSent()) {
      return DocumentFields.SENT_ATTACHMENT;
    }
    return isAttached() && !sentAs.isObject() && !document.path("unpacked").asBoolean()
        ? "body"
        : null;
  }

  /**
   * The bytes that were sent. Where those cannot be had, the value in the charset and the packing
   * that the properties declare. Null if the body was not stored.
   */
  public @Nullable SentBody sent() {
    ObjectNode properties = properties().deepCopy();
    byte[] kept = keptBytes();
    if (kept != null) {
      return new SentBody(kept, properties, true);
    }
    byte[] bytes = asStored();
    if (bytes == null) {
      return null;
    }
    boolean unpacked = document.path("unpacked").asBoolean();
    boolean original = format.equals("json") && hasOriginal();
    ContentType type = ContentType.of(properties);
    boolean recoded = !sentAs.has("format") && isRecoded(bytes, type);
    boolean exact =
        !sentAs.isObject()
            && (original || !isEdited())
            && (hasExactBytes() || !(unpacked || recoded));
    if (format.equals("json") && !original) {
      String spelled = sentAs.isObject() ? null : JsonSpelling.restore(value(), sentAs);
      exact = spelled != null && hasExactBytes() && (exact || !sentAs.isMissingNode());
      bytes =
          (spelled != null
                  ? spelled
                  : requireNonNull(JsonSpelling.restore(value(), MissingNode.getInstance())))
              .getBytes(UTF_8);
    }
    if (sentAs.has("format")) {
      // The value cannot be encoded again without the types that only the bytes had.
      properties.put(
          "content_type", format.equals("json") ? ContentType.JSON.text() : "text/plain");
      properties.remove(
          sentAs.get("format").equals(properties.get("type")) ? List.of("type") : List.of());
    } else if (recoded) {
      bytes = encode(new String(bytes, UTF_8), type, properties);
    }
    return new SentBody(unpacked ? Compression.pack(properties, bytes) : bytes, properties, exact);
  }

  private byte @Nullable [] keptBytes() {
    if (!sentAs.isObject() || !isValueAsSent()) {
      return null;
    }
    return document.path("_attachments").has(DocumentFields.SENT_ATTACHMENT)
        ? attachments.bytes(DocumentFields.SENT_ATTACHMENT)
        : base64(sentAs.path("base64"));
  }

  /** Whether the value is still the one that the kept bytes were read as. */
  private boolean isValueAsSent() {
    if (isAttached()) {
      return !isEdited();
    }
    return document.has("original")
        ? hasOriginal()
        : document.has("body") && sentAs.path("check").asText().equals(JsonSpelling.check(value()));
  }

  private byte[] encode(String text, ContentType type, ObjectNode properties) {
    Charset charset = type.charset();
    if (charset.canEncode()) {
      CharsetEncoder encoder = charset.newEncoder();
      String fitted =
          format.equals("json") && !encoder.canEncode(text) ? escapeAllButAscii(text) : text;
      if (encoder.canEncode(fitted)) {
        return fitted.getBytes(charset);
      }
    }
    // Java reads a few charsets that it cannot write.
    properties.put("content_type", type.inUtf8().text());
    return text.getBytes(UTF_8);
  }

  /** CouchDB replaces an escape with its character, which the message's charset may lack. */
  private static String escapeAllButAscii(String json) {
    StringBuilder ascii = new StringBuilder();
    for (int i = 0; i < json.length(); i++) {
      char c = json.charAt(i);
      ascii.append(c < 128 ? String.valueOf(c) : "\\u" + HexFormat.of().toHexDigits(c));
    }
    return ascii.toString();
  }

  /**
   * Whether the document's version notes all that its value does not show of the sender's bytes.
   */
  private boolean hasExactBytes() {
    return document.path("v").asInt() >= DocumentFields.VERSION;
  }

  private boolean isEdited() {
    return isEdited(document);
  }

  private static boolean isEdited(JsonNode document) {
    return !document.path("_rev").asText("1-").startsWith("1-")
        || document.path(DocumentFields.SENT_AS).asText().equals(EDITED)
        || document.path(DocumentFields.SENT_AS).has(EDITED);
  }

  /** Notes in a document that is about to lose its {@code _rev} what only that says of its body. */
  public static void keepSignOfEdit(ObjectNode document) {
    if (isEdited(document)
        && !document.has(DocumentFields.SENT_AS)
        && document.path("v").asInt() >= DocumentFields.VERSION) {
      document.put(DocumentFields.SENT_AS, EDITED);
    } else if (isEdited(document)
        && document.get(DocumentFields.SENT_AS) instanceof ObjectNode kept) {
      kept.put(EDITED, true);
    }
  }

  private String value() {
    return new String(Json.bytes(document.path("body")), UTF_8);
  }

  private ObjectNode properties() {
    return Json.tree(document.path("properties")) instanceof ObjectNode object
        ? object
        : Json.object();
  }
}
