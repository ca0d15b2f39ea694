package io.amqprelay.message.document;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.rabbitmq.client.AMQP.BasicProperties;
import io.amqprelay.message.json.Json;
import java.io.IOException;
import java.nio.charset.Charset;
import java.nio.charset.CharsetEncoder;
import java.util.HexFormat;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A stored document as a message again. The body gets the charset and the packing that its
 * properties declare, so a consumer reads it as it read the first.
 */
@SuppressWarnings("ArrayRecordComponent") // Published, never compared.
public record RestoredMessage(BasicProperties properties, byte[] body) {
  /**
   * The message with some headers more.
   *
   * @param attached the attachment {@code body}, if the document has one
   * @throws IOException if the document is not as a listener writes it, or has no body
   */
  public static RestoredMessage of(
      JsonNode document, byte @Nullable [] attached, Map<String, String> added, boolean withUserId)
      throws IOException {
    JsonNode stored = document.path("properties");
    // Properties of very many values are held as text.
    JsonNode copy = stored.isPojo() ? Json.MAPPER.readTree(Json.bytes(stored)) : stored.deepCopy();
    ObjectNode properties = copy instanceof ObjectNode object ? object : Json.object();
    byte[] body = attached != null ? attached : inlineBody(document, properties);
    if (document.path("unpacked").asBoolean()) {
      body = Compression.pack(properties, body);
    }
    ObjectNode headers =
        properties.get("headers") instanceof ObjectNode own ? own : properties.putObject("headers");
    added.forEach(headers::put);
    if (!withUserId) {
      properties.remove("user_id");
    }
    JsonNode types = document.path(HeaderTypes.FIELD);
    types = types.isPojo() ? Json.MAPPER.readTree(Json.bytes(types)) : types;
    return new RestoredMessage(new RestoredProperties(properties, types), body);
  }

  private static byte[] inlineBody(JsonNode document, ObjectNode properties) throws IOException {
    MessageBody inline;
    try {
      inline = MessageBody.inline(document);
    } catch (IllegalArgumentException e) {
      throw new IOException("its body is not base64", e);
    }
    if (inline == null) {
      throw new IOException("its body was not stored");
    }
    String declared = BodyText.contentType(properties);
    Charset charset = BodyText.charset(declared);
    if (charset.equals(BodyText.charset(inline.contentType()))) {
      return inline.bytes();
    }
    String text = new String(inline.bytes(), UTF_8);
    if (charset.canEncode()) {
      CharsetEncoder encoder = charset.newEncoder();
      boolean json = document.path("format").asText().equals("json");
      text = json && !encoder.canEncode(text) ? escapeAllButAscii(text) : text;
      if (encoder.canEncode(text)) {
        return text.getBytes(charset);
      }
    }
    // Java reads a few charsets that it cannot write.
    properties.put("content_type", inline.contentType());
    return inline.bytes();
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
}
