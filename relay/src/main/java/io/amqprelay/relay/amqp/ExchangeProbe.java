package io.amqprelay.relay.amqp;

import com.rabbitmq.client.AMQP;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Asks the broker for an exchange's type, which AMQP has no method for. */
public final class ExchangeProbe {
  private static final Pattern CURRENT = Pattern.compile("but current is '+([\\w.-]+)'+$");

  private ExchangeProbe() {}

  /**
   * Declares an exchange again as topic. The broker compares the type first, and its refusal names
   * the real one. Call it only for an exchange that has just been found to exist.
   *
   * @return empty if the user may not configure it, or a very long name cuts the refusal short
   */
  public static Optional<String> type(AmqpConnection connection, String exchange) {
    try {
      connection.call(channel -> channel.exchangeDeclare(exchange, "topic", true));
      return Optional.of("topic");
    } catch (BrokerException e) {
      if (e.refusesArgument("inequivalent", "type")) {
        Matcher current = CURRENT.matcher(String.valueOf(e.getMessage()));
        return current.find() ? Optional.of(current.group(1)) : Optional.empty();
      }
      return switch (e.code()) {
        case AMQP.PRECONDITION_FAILED -> Optional.of("topic");
        case AMQP.ACCESS_REFUSED -> Optional.empty();
        default -> throw e;
      };
    }
  }
}
