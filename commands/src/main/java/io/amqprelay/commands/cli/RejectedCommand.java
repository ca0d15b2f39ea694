package io.amqprelay.commands.cli;

import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.amqprelay.client.connect.ServerException;
import io.amqprelay.message.document.Alterations;
import io.amqprelay.message.json.ConfigException;
import io.amqprelay.message.json.Json;
import io.amqprelay.relay.Installation;
import io.amqprelay.relay.rejected.RejectedMessages;
import io.amqprelay.store.StoredMessage;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** The command {@code rejected}. */
@Command(
    description =
        "Lists, shows, retries or discards the messages that were set aside. It needs no relay.",
    footer = {"  amqp-relay rejected --show", "  amqp-relay rejected --retry"})
final class RejectedCommand extends Subcommand {
  private static final int PAGE = 1000;

  @Mixin final ResultPrinter output = new ResultPrinter();

  @Parameters(arity = "0..*", paramLabel = "ID", description = "Only these. Default: all.")
  List<String> ids = new ArrayList<>();

  @Option(names = "--show", description = "Print each with its properties and 8 KiB of its body.")
  boolean show;

  @Option(names = "--body", description = "Print the exact bytes of one message's body.")
  boolean body;

  @Option(
      names = "--retry",
      description = "Store them again. Each is removed from the list once CouchDB holds it.")
  boolean retry;

  @Option(names = "--discard", description = "Delete them. It needs ids, or --all.")
  boolean discard;

  @Option(names = "--all", description = "With --discard: every rejected message.")
  boolean all;

  @Option(names = "--after", paramLabel = "ID", description = "Go on where a list of 1000 ended.")
  @Nullable String after;

  @Override
  int run() {
    checkOptions();
    Installation installation = servers.installation();
    RejectedMessages rejected = installation.rejected(installation.savedConfig());
    if (retry) {
      retry(rejected);
    } else if (discard) {
      AtomicLong discarded = new AtomicLong();
      long count =
          recorded(
              "discard",
              "rejected messages",
              discarded::get,
              () -> discarded.addAndGet(rejected.discard(selected(rejected))));
      output.print(Json.object().put("discarded", count), () -> count + " discarded\n");
    } else if (body) {
      printBody(rejected, ids.get(0));
    } else {
      list(rejected);
    }
    return 0;
  }

  private void checkOptions() {
    if (Stream.of(show, body, retry, discard).filter(given -> given).count() > 1) {
      throw new ConfigException("give only one of --show, --body, --retry and --discard");
    } else if (body && ids.size() != 1) {
      throw new ConfigException("--body", "needs exactly one ID");
    } else if (all && !ids.isEmpty()) {
      throw new ConfigException("--all", "cannot go with ids");
    } else if (discard && !all && ids.isEmpty()) {
      throw new ConfigException("--discard", "needs the ids to discard, or --all");
    }
  }

  private RejectedMessages.Page page(RejectedMessages rejected, @Nullable String from) {
    if (ids.isEmpty()) {
      return rejected.page(from, PAGE);
    }
    return new RejectedMessages.Page(
        ids.stream().distinct().map(id -> found(rejected.read(id), id)).toList(), null);
  }

  private static <T> T found(@Nullable T message, String id) {
    if (message == null) {
      throw new ServerException("no rejected message has the id " + id + "; nothing was changed");
    }
    return message;
  }

  private Stream<JsonNode> selected(RejectedMessages rejected) {
    return ids.isEmpty() ? rejected.all(after) : page(rejected, null).documents().stream();
  }

  private void list(RejectedMessages rejected) {
    RejectedMessages.Page page = page(rejected, after);
    List<JsonNode> documents =
        show ? page.documents().stream().map(rejected::withBody).toList() : page.documents();
    long total = rejected.count();
    ObjectNode json = Json.object();
    json.putArray("rejected").addAll(documents);
    json.put("next", page.next()).put("total", total);
    output.print(
        json,
        () ->
            show
                ? documents.stream().map(RejectedCommand::details).collect(joining("\n"))
                : table(documents));
    if (!output.json) {
      ResultPrinter.note(
          total
              + " rejected in all"
              + (page.next() == null ? "" : "; there is more: --after " + page.next()));
    }
  }

  private static String table(List<JsonNode> documents) {
    TextTable table = new TextTable().add("ID", "RECEIVED", "LISTENER", "ROUTING KEY", "REASON");
    for (JsonNode document : documents) {
      table.add(
          Stream.of("_id", "received", "listener", "routing_key", "reason")
              .map(key -> document.path(key).asText())
              .toArray(String[]::new));
    }
    return table.toString();
  }

  private static String details(JsonNode document) {
    TextTable table = new TextTable();
    Stream.of("_id", "received", "listener", "exchange", "routing_key", "reason", "format")
        .forEach(key -> table.add(key, document.path(key).asText()));
    if (document.has("properties")) {
      table.add("properties", document.path("properties").toString());
    }
    table.add(
        "body",
        document
            .path("body")
            .asText(
                Alterations.read(document).bodyInBroker()
                    ? "(in RabbitMQ; --body prints it)"
                    : "(not kept)"));
    if (document.path("truncated").asBoolean()) {
      table.add("", "(--body prints all " + document.at("/_attachments/body/length") + " bytes)");
    }
    return table.toString();
  }

  private static void printBody(RejectedMessages rejected, String id) {
    StoredMessage message = found(rejected.message(id), id);
    byte[] unredacted =
        Alterations.read(message.document()).bodyInBroker() ? rejected.unredactedBody(id) : null;
    try {
      if (unredacted != null) {
        System.out.write(unredacted);
      } else if (message.body().isAttached()) {
        message.attachment("body").writeTo(System.out);
      } else {
        throw new ServerException("the body of " + id + " was not kept");
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    if (System.out.checkError()) {
      throw new ServerException("the output is closed");
    }
  }

  private void retry(RejectedMessages rejected) {
    RetryReport report = new RetryReport(output.json);
    AtomicLong tried = new AtomicLong();
    try {
      recorded(
          "retry",
          "rejected messages",
          tried::get,
          () -> {
            rejected.retry(
                selected(rejected),
                outcome -> {
                  tried.incrementAndGet();
                  report.add(outcome);
                });
            return true;
          });
    } finally {
      report.end();
    }
    report.failIfRefused();
  }
}
