package io.amqprelay.commands.cli;

import io.amqprelay.message.json.Json;
import io.amqprelay.relay.history.History;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** The command {@code history}. */
@Command(
    description =
        "Prints who changed, retried, exported or erased what, newest first. It needs no relay.",
    footer = "  amqp-relay history --limit 50")
final class HistoryCommand extends Subcommand {
  @Mixin final ResultPrinter output = new ResultPrinter();

  @Option(names = "--limit", paramLabel = "N", description = "1 to 1000. Default: 20.")
  int limit = 20;

  @Option(names = "--before", paramLabel = "CURSOR", description = "Go on where a page ended.")
  @Nullable String before;

  @Override
  int run() {
    PageCommand.checkLimit(limit);
    History.Page page = servers.installation().history(ResultPrinter::note).page(before, limit);
    TextTable table = new TextTable().add("AT", "BY", "ACTION", "COUNT", "WHAT");
    page.history()
        .forEach(
            it ->
                table.add(
                    it.path("at").asText(),
                    it.path("by").asText(),
                    it.path("action").asText(),
                    it.path("count").asText("?"),
                    it.path("what").asText()
                        + (it.path("finished").asBoolean() ? "" : " (not finished)")));
    output.print(Json.MAPPER.valueToTree(page), table::toString);
    if (page.next() != null && !output.json) {
      ResultPrinter.note("there is more: --before " + page.next());
    }
    return 0;
  }
}
