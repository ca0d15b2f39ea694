package io.amqprelay.commands.cli;

import com.fasterxml.jackson.databind.JsonNode;
import io.amqprelay.config.ListenSpec;
import io.amqprelay.message.json.Json;
import java.util.stream.Collectors;
import picocli.CommandLine.Command;

/** The command {@code list}. */
@Command(description = "Lists the saved listeners.", footer = "  amqp-relay list --json-output")
final class ListCommand extends RpcCommand {
  @Override
  int run() {
    JsonNode result = ask(client -> client.call("list", Json.object()));
    output.print(result, () -> table(result.path("listeners")));
    return 0;
  }

  private static String table(JsonNode specs) {
    TextTable table = new TextTable().add("ID", "QUEUE", "BINDINGS");
    for (JsonNode json : specs) {
      ListenSpec spec = ListenSpec.read(json, "");
      table.add(
          spec.id(),
          spec.queue().brokerNamed() ? "(named by the broker)" : spec.queueName(),
          spec.bindings().stream()
              .map(binding -> binding.exchange() + " " + binding.routingKey())
              .collect(Collectors.joining(", ")));
    }
    return table.toString();
  }
}
