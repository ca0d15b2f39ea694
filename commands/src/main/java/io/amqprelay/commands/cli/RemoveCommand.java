package io.amqprelay.commands.cli;

import com.fasterxml.jackson.databind.JsonNode;
import io.amqprelay.commands.log.LogLine;
import io.amqprelay.message.json.Json;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;

/** The command {@code remove}. */
@Command(
    description = {
      "Removes a listener. A queue that you named stays, with its messages.",
      "The relay's own is drained into CouchDB, and then deleted."
    },
    footer = "  amqp-relay remove posts")
final class RemoveCommand extends RpcCommand {
  @Parameters(paramLabel = "ID", description = "The listener, as list shows it.")
  String id = "";

  @Override
  int run() {
    JsonNode result = ask(client -> client.call("remove", Json.object().put("id", id)));
    String outcome =
        result.path("removed").asBoolean() ? "removed " : "the config document has no listener ";
    output.print(result, () -> outcome + LogLine.plain(id) + "\n");
    return 0;
  }
}
