package io.amqprelay.commands.cli;

import com.rabbitmq.client.AMQP.BasicProperties;
import io.amqprelay.message.json.ConfigException;
import io.amqprelay.message.json.Fields;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The options that give a message its properties, for {@code publish} and for a sample. */
final class PropertyOptions {
  @Option(
      names = "--content-type",
      paramLabel = "TYPE",
      order = 63,
      description = "The message's content type, such as application/json.")
  @Nullable String contentType;

  @Option(
      names = "--message-id",
      paramLabel = "ID",
      order = 64,
      description = "Its id, by which it is stored only once.")
  @Nullable String messageId;

  @Option(
      names = "--correlation-id",
      paramLabel = "ID",
      order = 65,
      description = "Its correlation id.")
  @Nullable String correlationId;

  @Option(
      names = "--header",
      paramLabel = "K=V",
      order = 66,
      description = "A header, whose value is text. Repeatable.")
  List<String> headers = new ArrayList<>();

  /** The name of an option that was given; null if none was. */
  @Nullable String anyGiven() {
    if (contentType != null) {
      return "--content-type";
    } else if (messageId != null) {
      return "--message-id";
    } else if (correlationId != null) {
      return "--correlation-id";
    }
    return headers.isEmpty() ? null : "--header";
  }

  /** Those of a persistent message. */
  BasicProperties properties() {
    return new BasicProperties.Builder()
        .deliveryMode(2)
        .contentType(checked(contentType, "--content-type"))
        .messageId(checked(messageId, "--message-id"))
        .correlationId(checked(correlationId, "--correlation-id"))
        .headers(headers.isEmpty() ? null : headerTable())
        .build();
  }

  private Map<String, Object> headerTable() {
    Map<String, Object> table = new LinkedHashMap<>();
    for (String header : headers) {
      int equals = header.indexOf('=');
      if (equals < 1) {
        throw new ConfigException("--header", "must be a name, = and a value, such as tenant=a");
      }
      String name = Fields.checkName(header.substring(0, equals), "--header");
      if (table.put(name, header.substring(equals + 1)) != null) {
        throw new ConfigException("--header", name + " is given twice; keep one");
      }
    }
    return table;
  }

  private static @Nullable String checked(@Nullable String value, String option) {
    return value == null ? null : Fields.checkName(value, option);
  }
}
