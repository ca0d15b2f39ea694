package io.amqprelay.message.path;

import java.util.List;
import org.jspecify.annotations.Nullable;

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

  /** The name that a path from the message's top takes for a property, if AMQP has none such. */
  public static @Nullable String unknownProperty(JsonPath path) {
    List<PathStep> steps = path.steps();
    return steps.get(0).enters("properties")
            && steps.size() > 1
            && steps.get(1) instanceof PathStep.Field property
            && !PROPERTIES.contains(property.name())
        ? property.name()
        : null;
  }

  /** The complaint about a name that is not one of {@link #PROPERTIES}. */
  public static String noProperty(String name) {
    return "AMQP has no property " + name + "; use " + String.join(", ", PROPERTIES);
  }
}
