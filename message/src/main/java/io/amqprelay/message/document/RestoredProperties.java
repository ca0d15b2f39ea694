package io.amqprelay.message.document;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.rabbitmq.client.AMQP.BasicProperties;
import com.rabbitmq.client.impl.ContentHeaderPropertyWriter;
import com.rabbitmq.client.impl.LongStringHelper;
import io.amqprelay.message.path.MessageFields;
import java.io.IOException;

/**
 * Stored properties, only to be published: the getters give null. It writes itself, since the
 * client's {@code Date} cannot hold a timestamp in nanoseconds; see also {@link HeaderTable}.
 */
final class RestoredProperties extends BasicProperties {
  private static final int SHORT_STRING_BYTES = 255;

  private final ObjectNode properties;
  private final byte[] headers;

  /** Throws if AMQP cannot hold them. */
  RestoredProperties(ObjectNode properties, JsonNode headerTypes) throws IOException {
    this.properties = properties;
    headers = HeaderTable.encode(properties.path("headers"), headerTypes);
    for (String name : MessageFields.PROPERTIES) {
      if (properties.path(name).asText().getBytes(UTF_8).length > SHORT_STRING_BYTES) {
        throw new IOException("its " + name + " has over " + SHORT_STRING_BYTES + " bytes");
      }
    }
  }

  /** {@link MessageFields#PROPERTIES} has the order in which AMQP encodes them. */
  @Override
  public void writePropertiesTo(ContentHeaderPropertyWriter writer) throws IOException {
    for (String name : MessageFields.PROPERTIES) {
      writer.writePresence(properties.hasNonNull(name));
    }
    writer.finishPresence();
    for (String name : MessageFields.PROPERTIES) {
      if (properties.hasNonNull(name)) {
        JsonNode value = properties.get(name);
        switch (name) {
          // A table and a long string are both encoded as length and bytes.
          case "headers" -> writer.writeLongstr(LongStringHelper.asLongString(headers));
          case "delivery_mode", "priority" -> writer.writeOctet(value.asInt());
          case "timestamp" -> writer.writeLonglong(value.asLong());
          default -> writer.writeShortstr(value.asText());
        }
      }
    }
  }
}
