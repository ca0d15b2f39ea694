package io.amqprelay.commands.cli;

import com.fasterxml.jackson.databind.JsonNode;
import io.amqprelay.client.connect.ServerException;
import io.amqprelay.commands.log.LogLine;
import io.amqprelay.commands.rpc.RpcClient;
import io.amqprelay.message.json.Json;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** The command {@code remove}. */
@Command(
    description = {
      "Removes a listener, and says what becomes of its queue. One that you named stays.",
      "The relay's own, or an auto-delete one, is drained into CouchDB and then deleted."
    },
    footer = "  amqp-relay remove posts")
final class RemoveCommand extends RpcCommand {
  @Parameters(paramLabel = "ID", description = "The listener, as list shows it.")
  String id = "";

  @Option(names = "--dry-run", description = "Say what would become of the queue; remove nothing.")
  boolean dryRun;

  @Override
  int run() {
    return dryRun ? preview() : remove();
  }

  private int preview() {
    JsonNode result = ask(this::askFate);
    String text = result.at("/leaves/text").asText("the config document has no listener " + id);
    output.print(result, () -> LogLine.plain(text) + "\n");
    return 0;
  }

  private JsonNode askFate(RpcClient client) {
    return client.call("remove", Json.object().put("id", id).put("dry-run", true));
  }

  private int remove() {
    String fate = ask(this::fateInWords);
    JsonNode result = ask(client -> client.call("remove", Json.object().put("id", id)));
    boolean removed = result.path("removed").asBoolean();
    if (removed && !fate.isEmpty()) {
      ResultPrinter.note(fate);
    }
    String outcome = removed ? "removed " : "the config document has no listener ";
    output.print(result, () -> outcome + LogLine.plain(id) + "\n");
    return 0;
  }

  /** A listener whose queue does not answer can be removed all the same. */
  private String fateInWords(RpcClient client) {
    try {
      return askFate(client).at("/leaves/text").asText();
    } catch (RpcClient.NoRelay e) {
      throw e;
    } catch (ServerException e) {
      return "what becomes of the queue is not known: " + e.getMessage();
    }
  }
}
