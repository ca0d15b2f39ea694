package io.amqprelay.commands.cli;

import com.fasterxml.jackson.databind.JsonNode;
import io.amqprelay.client.concurrent.Sleeper;
import io.amqprelay.client.connect.ServerException;
import io.amqprelay.commands.rpc.RpcClient;
import io.amqprelay.message.json.Json;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** The command {@code status}. */
@Command(
    description = "Shows how each relay and its listeners are doing.",
    footer = "  amqp-relay status --watch")
final class StatusCommand extends RpcCommand {
  private static final String CLEAR_SCREEN = "\033[H\033[2J";

  @Option(
      names = "--watch",
      description = "Keep showing it, with rates and the time left to drain.")
  boolean watch;

  private @Nullable String lastError;

  @Override
  int run() {
    StatusTable table = new StatusTable(watch);
    show(ask(RpcClient::statuses), table);
    while (watch) {
      try {
        ask(client -> follow(client, table));
      } catch (ServerException e) {
        if (!Objects.equals(lastError, e.getMessage())) {
          lastError = e.getMessage();
          ResultPrinter.note(lastError + "; trying again");
        }
        new Sleeper().sleep(Duration.ofSeconds(2));
      }
    }
    return 0;
  }

  /** Ends only with the connection. */
  private Void follow(RpcClient client, StatusTable table) {
    while (true) {
      new Sleeper().sleep(Duration.ofMillis(600));
      showAgain(client, table);
      lastError = null;
    }
  }

  private void showAgain(RpcClient client, StatusTable table) {
    try {
      show(client.statuses(), table);
    } catch (RpcClient.NoRelay e) {
      show(List.of(), table);
    }
  }

  @SuppressWarnings("SystemConsoleNull") // Java 17 has no Console.isTerminal.
  private void show(List<JsonNode> statuses, StatusTable table) {
    String start = !watch ? "" : System.console() != null ? CLEAR_SCREEN : "\n";
    output.print(
        Json.array().addAll(statuses),
        () -> start + table.render(statuses, Duration.ofNanos(System.nanoTime())));
  }
}
