package io.amqprelay.commands.cli;

import com.fasterxml.jackson.databind.JsonNode;
import io.amqprelay.commands.log.LogLine;
import io.amqprelay.message.json.Json;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;

/** The command {@code resume}. */
@Command(
    description = "Lets a paused listener store messages again.",
    footer = "  amqp-relay resume posts")
final class ResumeCommand extends RpcCommand {
  @Parameters(paramLabel = "ID", description = "The listener, as list shows it.")
  String id = "";

  @Override
  int run() {
    JsonNode result = ask(client -> client.call("resume", Json.object().put("id", id)));
    String outcome = result.path("changed").asBoolean() ? "resumed " : "not paused: ";
    output.print(result, () -> outcome + LogLine.plain(id) + "\n");
    return 0;
  }
}
