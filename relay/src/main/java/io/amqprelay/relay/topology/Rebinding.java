package io.amqprelay.relay.topology;

import io.amqprelay.config.BindingSpec;
import io.amqprelay.config.ExchangeSpec;
import io.amqprelay.config.Flags;
import io.amqprelay.config.Placement;
import io.amqprelay.relay.amqp.AmqpConnection;
import io.amqprelay.relay.amqp.ExchangeProbe;
import io.amqprelay.relay.session.BrokerSession;
import java.util.Collection;
import java.util.List;
import java.util.stream.Stream;

/**
 * Removes some of a queue's bindings so that the others work afterwards. Unbinding alone does not
 * ensure that. The broker may take two bindings for the same one, since it strips line breaks from
 * an exchange's name. And a consistent-hash exchange takes a queue off its ring when any one of the
 * queue's bindings goes, and puts it back only for a binding that is new.
 */
final class Rebinding {
  private Rebinding() {}

  /** It can be repeated after a failure at any point. */
  static void unbindKeeping(
      BrokerSession session,
      Placement from,
      List<BindingSpec> unused,
      Collection<BindingSpec> kept) {
    if (unused.isEmpty()) {
      return;
    }
    List<String> rings =
        unused.stream()
            .map(BindingSpec::exchange)
            .distinct()
            .filter(exchange -> staysOnRing(session, exchange, unused, kept))
            .toList();
    // These are bound first, since the queue gets nothing from the ring until then.
    List<BindingSpec> renewed = kept.stream().filter(it -> rings.contains(it.exchange())).toList();
    Declaration.unbind(session, from, unused);
    Declaration.unbind(session, from, renewed);
    for (ExchangeSpec exchange : from.spec().exchanges()) {
      if (rings.contains(exchange.name()) && exchange.flags().is(Flags.Flag.AUTO_DELETE)) {
        Declaration.declareExchange(session, exchange);
      }
    }
    AmqpConnection connection = session.connectionFor(from.spec().queue());
    for (BindingSpec it : Stream.concat(renewed.stream(), kept.stream()).distinct().toList()) {
      connection.unlessMissing(
          channel ->
              channel.queueBind(
                  from.queue(), it.exchange(), it.routingKey(), it.arguments().table()));
    }
  }

  /** Where the broker does not tell the type, keys that are all weights are taken for a ring's. */
  private static boolean staysOnRing(
      BrokerSession session,
      String exchange,
      List<BindingSpec> unused,
      Collection<BindingSpec> kept) {
    AmqpConnection connection = session.declarations();
    return kept.stream().anyMatch(it -> it.exchange().equals(exchange))
        && Stream.concat(unused.stream(), kept.stream())
            .filter(it -> it.exchange().equals(exchange))
            .allMatch(BindingSpec::hasWeight)
        && connection.unlessMissing(channel -> channel.exchangeDeclarePassive(exchange)).isPresent()
        && ExchangeProbe.type(connection, exchange)
            .map(ExchangeSpec.CONSISTENT_HASH::equals)
            .orElse(true);
  }
}
