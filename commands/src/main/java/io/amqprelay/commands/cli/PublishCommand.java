package io.amqprelay.commands.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.rabbitmq.client.AMQP.BasicProperties;
import io.amqprelay.client.connect.ServerException;
import io.amqprelay.commands.rpc.ConfirmedPublish;
import io.amqprelay.config.RelaySettings;
import io.amqprelay.message.json.Fields;
import io.amqprelay.relay.amqp.AmqpConnection;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Parameters;

/** The command {@code publish}. */
@Command(
    description = "Publishes a persistent message, and waits until a queue has it.",
    footer = "  amqp-relay publish posts user.alice '{\"text\": \"hello\"}'")
final class PublishCommand extends Subcommand {
  @Parameters(index = "0", paramLabel = "EXCHANGE", description = "'' is the default exchange.")
  String exchange = "";

  @Parameters(index = "1", paramLabel = "ROUTING_KEY", description = "By default, the feed's name.")
  String routingKey = "";

  @Parameters(
      index = "2",
      arity = "0..1",
      paramLabel = "BODY",
      description = "The text, or - (the default) for the standard input.")
  String body = "-";

  @Mixin final PropertyOptions options = new PropertyOptions();

  @Override
  int run() {
    Fields.checkName(exchange, "EXCHANGE");
    Fields.checkName(routingKey, "ROUTING_KEY");
    BasicProperties properties = options.properties();
    byte[] bytes =
        body.equals("-")
            ? InputFile.read(body, "BODY", RelaySettings.LARGEST_MESSAGE)
            : body.getBytes(UTF_8);
    try (AmqpConnection connection = servers.namedOrConfiguredBroker().open("publish", () -> 0)) {
      if (!connection.call(
          it -> ConfirmedPublish.publish(it, exchange, routingKey, properties, bytes))) {
        throw new ServerException(
            "no queue is bound to %s for the key %s, so the message was dropped; add a listener"
                .formatted(exchange, routingKey));
      }
    }
    return 0;
  }
}
