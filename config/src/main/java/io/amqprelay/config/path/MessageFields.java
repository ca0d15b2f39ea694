package io.amqprelay.config.path;

import java.util.List;

/** The names that a path into a message may use. */
public final class MessageFields {
  /** AMQP's properties, as a stored document spells them. */
  public static final List<String> PROPERTIES =
      List.of(
          "content_type",
          "content_encoding",
          "headers",
          "delivery_mode",
          "priority",
          "correlation_id",
          "reply_to",
          "expiration",
          "message_id",
          "timestamp",
          "type",
          "user_id",
          "app_id",
          "cluster_id");

  /** The one header of a message whose header table could not be parsed. It holds that table. */
  public static final String UNREADABLE_HEADERS = "amqp-relay-unreadable-headers";

  private MessageFields() {}

  /** The complaint about a name that is not one of {@link #PROPERTIES}. */
  public static String noProperty(String name) {
    return "AMQP has no property " + name + "; use " + String.join(", ", PROPERTIES);
  }
}
