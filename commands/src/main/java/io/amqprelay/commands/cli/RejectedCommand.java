package io.amqprelay.commands.cli;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.amqprelay.config.json.Json;
import io.amqprelay.relay.Installation;
import io.amqprelay.relay.rejected.RejectedMessages;
import io.amqprelay.relay.server.ServerException;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** The command {@code rejected}. */
@Command(
    description = "Lists the messages that were set aside, and why. It needs no relay.",
    footer = "  amqp-relay rejected --retry")
final class RejectedCommand extends Subcommand {
  private static final int PAGE = 1000;

  @Mixin final ResultPrinter output = new ResultPrinter();

  @Parameters(arity = "0..*", paramLabel = "ID", description = "Only these. Default: all.")
  List<String> ids = new ArrayList<>();

  @Option(
      names = "--retry",
      description = "Store them again. Each is removed from the list once CouchDB holds it.")
  boolean retry;

  @Option(names = "--after", paramLabel = "ID", description = "Go on where a list of 1000 ended.")
  @Nullable String after;

  @Override
  int run() {
    Installation installation = servers.installation();
    RejectedMessages rejected = installation.rejected(installation.savedConfig());
    return retry ? retry(rejected) : list(page(rejected, after));
  }

  private RejectedMessages.Page page(RejectedMessages rejected, @Nullable String from) {
    if (ids.isEmpty()) {
      return rejected.page(from, PAGE);
    }
    List<JsonNode> named = new ArrayList<>();
    for (String id : ids) {
      JsonNode document = rejected.read(id);
      if (document == null) {
        throw new ServerException("no rejected message has the id " + id);
      }
      named.add(document);
    }
    return new RejectedMessages.Page(named, null);
  }

  private int list(RejectedMessages.Page page) {
    ObjectNode json = Json.object();
    json.putArray("rejected").addAll(page.documents());
    json.put("next", page.next());
    TextTable table = new TextTable().add("ID", "RECEIVED", "LISTENER", "ROUTING KEY", "REASON");
    for (JsonNode document : page.documents()) {
      table.add(
          Stream.of("_id", "received", "listener", "routing_key", "reason")
              .map(key -> document.path(key).asText())
              .toArray(String[]::new));
    }
    output.print(json, table::toString);
    if (page.next() != null && !output.json) {
      ResultPrinter.note("there is more: --after " + page.next());
    }
    return 0;
  }

  private int retry(RejectedMessages rejected) {
    long done = 0;
    long refused = 0;
    String lastReason = "";
    String from = after;
    do {
      RejectedMessages.Page page = page(rejected, from);
      for (JsonNode document : page.documents()) {
        String reason = rejected.retry(document);
        if (reason == null) {
          done++;
        } else {
          refused++;
          lastReason = reason;
        }
      }
      from = page.next();
    } while (from != null);
    String summary = "%d stored, %d still rejected\n".formatted(done, refused);
    output.print(Json.object().put("stored", done).put("rejected", refused), () -> summary);
    if (refused > 0) {
      throw new ServerException("refused again (" + lastReason + "); fix that first");
    }
    return 0;
  }
}
