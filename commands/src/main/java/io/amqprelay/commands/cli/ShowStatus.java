package io.amqprelay.commands.cli;

import com.fasterxml.jackson.databind.JsonNode;
import io.amqprelay.commands.rpc.Client;
import io.amqprelay.config.Json;
import io.amqprelay.relay.remote.Alarm;
import java.time.Duration;
import java.util.List;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** The command {@code status}. */
@Command(
    description = "Shows how each relay and its listeners are doing.",
    footer = "  amqp-relay status --watch")
final class ShowStatus extends Asking {
  private static final String CLEAR_SCREEN = "\033[H\033[2J";

  @Option(
      names = "--watch",
      description = "Keep showing it, with rates and the time left to drain.")
  boolean watch;

  @Override
  int run() {
    StatusTable table = new StatusTable(watch);
    return ask(
        client -> {
          show(client.statuses(), table);
          while (watch) {
            new Alarm().sleep(Duration.ofMillis(600));
            showAgain(client, table);
          }
          return 0;
        });
  }

  private void showAgain(Client client, StatusTable table) {
    try {
      show(client.statuses(), table);
    } catch (Client.NoRelay e) {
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
