package io.amqprelay.commands.cli;

import com.fasterxml.jackson.databind.JsonNode;
import io.amqprelay.commands.log.LogLine;
import io.amqprelay.message.json.Json;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;

/** The command {@code pause}. */
@Command(
    description = {
      "Stops a listener on every relay, until resume.",
      "Its queue and bindings stay, so messages wait there."
    },
    footer = "  amqp-relay pause posts")
final class PauseCommand extends RpcCommand {
  @Parameters(paramLabel = "ID", description = "The listener, as list shows it.")
  String id = "";

  @Override
  int run() {
    JsonNode result = ask(client -> client.call("pause", Json.object().put("id", id)));
    result.path("warnings").forEach(warning -> ResultPrinter.note("warning: " + warning.asText()));
    String outcome = result.path("changed").asBoolean() ? "paused " : "already paused: ";
    output.print(result, () -> outcome + LogLine.plain(id) + "\n");
    return 0;
  }
}
