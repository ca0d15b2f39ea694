package io.amqprelay.ledger;

import static io.amqprelay.harness.JsonNodes.json;

import io.amqprelay.harness.Site;
import java.util.Locale;
import java.util.Map;

/** RabbitMQ's kinds of queue. Each phase has one of each. */
enum QueueType {
  CLASSIC,
  QUORUM,
  STREAM;

  Map<String, Object> arguments() {
    return Map.of("x-queue-type", toString());
  }

  /** Declares a queue of this type, and puts its listener into the site's config document. */
  QueueHistory declareAndListen(Site site) {
    String queue = site.name(toString());
    site.amqp().onChannel(channel -> channel.queueDeclare(queue, true, false, false, arguments()));
    var spec =
        json(
            "{id: '%1$s', queue: {queue: '%1$s', arguments: {'x-queue-type': '%2$s'}}}",
            queue, this);
    site.editConfig(config -> config.withArrayProperty("listen").add(spec));
    return new QueueHistory(queue, this);
  }

  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT);
  }
}
