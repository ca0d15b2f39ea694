package io.amqprelay.commands.cli;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.google.common.base.Ascii;
import io.amqprelay.message.document.MessageEdit;
import io.amqprelay.message.failure.Failure;
import io.amqprelay.message.json.ConfigException;
import io.amqprelay.message.json.Json;
import io.amqprelay.message.select.Selection;
import io.amqprelay.relay.history.History;
import io.amqprelay.relay.replay.DeadLetterQuery;
import io.amqprelay.relay.replay.DeadLetters;
import io.amqprelay.relay.replay.RepublishTarget;
import io.amqprelay.relay.replay.Republisher;
import io.amqprelay.store.DeadLetterState;
import io.amqprelay.store.MessagePage;
import io.amqprelay.store.MessageStore;
import io.amqprelay.store.StateChange;
import io.amqprelay.store.StoredMessage;
import java.time.Instant;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** The command {@code dead}. */
@Command(
    description =
        "Shows dead letters in groups, and lists, retries, edits, dismisses or reopens them. It needs no relay.",
    footer = {
      "  amqp-relay dead",
      "  amqp-relay dead --origin billing --reason timeout --retry --rate 50"
    })
final class DeadCommand extends Subcommand {
  @Mixin final SelectionOptions options = new SelectionOptions();
  @Mixin final DatabaseOption database = new DatabaseOption();
  @Mixin final ResultPrinter output = new ResultPrinter();
  @Mixin final SendingRun.Options sending = new SendingRun.Options();
  @Mixin final EditOptions edits = new EditOptions();

  @Option(
      names = "--origin",
      paramLabel = "NAME",
      order = 30,
      description = "Only those that failed there.")
  @Nullable String origin;

  @Option(
      names = "--reason",
      paramLabel = "TEXT",
      order = 31,
      description = "Only those with this reason, or with this in their reason.")
  @Nullable String reason;

  @Option(
      names = "--state",
      paramLabel = "STATE",
      order = 32,
      description = "Only those that are open, retried or dismissed.")
  @Nullable String state;

  @Option(names = "--list", order = 40, description = "List the messages, newest first.")
  boolean list;

  @Option(
      names = "--retry",
      order = 41,
      description = "Send the open ones back as they first were.")
  boolean retry;

  @Option(
      names = "--edit",
      paramLabel = "ID",
      order = 42,
      description = "Retry one with a change, made in $EDITOR unless --body or --header gives it.")
  @Nullable String edit;

  @Option(
      names = "--dismiss",
      order = 45,
      description = "Mark the open ones as needing nothing more.")
  boolean dismiss;

  @Option(
      names = "--reopen",
      order = 46,
      description =
          "Make the dismissed ones open again; with --state retried or --id, the retried ones.")
  boolean reopen;

  @Option(
      names = "--note",
      paramLabel = "TEXT",
      order = 47,
      description = "With --dismiss or --reopen: why.")
  @Nullable String note;

  @Option(
      names = "--limit",
      paramLabel = "N",
      order = 64,
      description = "With --list: 1 to 1000. Default: 10.")
  @Nullable Integer limit;

  @Option(
      names = "--before",
      paramLabel = "CURSOR",
      order = 65,
      description = "With --list: go on where a page ended.")
  @Nullable String before;

  @Override
  int run() {
    checkOptions();
    DeadLetterQuery query = DeadLetterQuery.of(options.selection(), origin, reason, state, "--");
    MessageStore store = database.store(servers);
    DeadLetters letters = new DeadLetters(store);
    if (edit != null) {
      MessageEdit change = edits.of(letters.open(edit.strip()));
      return send(
          letters,
          DeadLetterQuery.of(
              Selection.ALL.withDocumentIds(List.of(edit), "--edit"), null, null, null, "--"),
          change);
    } else if (retry) {
      return send(letters, query.explicit("--"), MessageEdit.NONE);
    } else if (dismiss || reopen) {
      return change(letters, query.explicit("--"));
    } else if (list) {
      list(store, letters, query);
    } else {
      printGroups(letters.groups(query, null, read -> {}), query);
    }
    return 0;
  }

  /**
   * An option that would be ignored may be all that was to hold an action back, as --limit or
   * --dry-run would.
   */
  private void checkOptions() {
    boolean sends = retry || edit != null;
    if (Stream.of(list, retry, edit != null, dismiss, reopen).filter(given -> given).count() > 1) {
      throw new ConfigException("give only one of --list, --retry, --edit, --dismiss and --reopen");
    } else if (!list && (limit != null || before != null)) {
      throw new ConfigException(
          "--limit and --before go only with --list; to act on a few, give their --id");
    } else if (!sends
        && (sending.dryRun
            || sending.queue != null
            || sending.withoutUserId
            || Double.isFinite(sending.rate))) {
      throw new ConfigException(
          "--dry-run, --rate, --to-queue and --without-user-id go only with --retry or --edit; --list shows what a selection has");
    } else if (edit == null && edits.isGiven()) {
      throw new ConfigException("--body and --header go only with --edit");
    } else if (note != null && !dismiss && !reopen) {
      throw new ConfigException("--note", "goes only with --dismiss or --reopen");
    }
  }

  private void printGroups(ObjectNode answer, DeadLetterQuery query) {
    List<String> keys =
        List.of("origin", "open", "retried", "dismissed", "first", "last", "reason");
    TextTable table =
        new TextTable()
            .add(keys.stream().map(key -> key.toUpperCase(Locale.ROOT)).toArray(String[]::new));
    answer
        .path("groups")
        .forEach(
            group ->
                table.add(
                    keys.stream()
                        .map(
                            key ->
                                key.matches("first|last")
                                    ? group.path(key).asText().replaceFirst("\\.\\d+", "")
                                    : group.path(key).asText())
                        .toArray(String[]::new)));
    output.print(answer, table::toString);
    SelectionOptions.noteUnjudged(answer.path("unjudged").asLong());
    if (answer.path("other").asLong() > 0) {
      ResultPrinter.note(
          TerminalProgress.messages(answer.path("other").asLong())
              + " are in smaller groups that are not shown; narrow the selection");
    } else if (answer.path("groups").isEmpty()) {
      ResultPrinter.note(
          query.selection().isAll() && origin == null && reason == null && state == null
              ? "there are no dead letters; a listener collects them if it is added with --dead-letters"
              : "no dead letter is selected");
    } else if (answer
            .path("groups")
            .valueStream()
            .allMatch(group -> group.path("open").asLong() == 0)
        && state == null) {
      ResultPrinter.note("none of these is open");
    }
  }

  private void list(MessageStore store, DeadLetters letters, DeadLetterQuery query) {
    MessagePage page =
        PageCommand.fullPage(
            store,
            PageCommand.query(
                letters.selection(query), requireNonNullElse(limit, 10), before, true));
    ObjectNode json = Json.object();
    ArrayNode messages = json.putArray("messages");
    TextTable table =
        new TextTable().add("RECEIVED", "ID", "ORIGIN", "STATE", "ATTEMPT", "FAILURE", "BODY");
    for (StoredMessage message : page.messages()) {
      ObjectNode document = letters.withState(message);
      JsonNode failure = document.path(Failure.FIELD);
      messages.add(document);
      table.add(
          document.path("received").asText(),
          message.id(),
          failure.path("origin").asText(),
          document.path("state").asText()
              + (document.at("/state_change/state").asText().equals("sending")
                  ? " (perhaps sent)"
                  : ""),
          failure.path("attempt").asText(),
          Ascii.truncate(
              failure.path("exception").asText(failure.path("reason").asText()), 100, "..."),
          PageCommand.shortBody(message));
    }
    output.print(json.put("next", Objects.toString(page.next(), null)), table::toString);
    SelectionOptions.noteUnjudged(page.unjudged());
    if (page.next() != null && !output.json) {
      ResultPrinter.note("there is more: --before " + page.next());
    }
  }

  private int send(DeadLetters letters, DeadLetterQuery query, MessageEdit change) {
    Republisher.Settings settings =
        sending.settings(
            RepublishTarget.of(sending.queue, null, sending.queue == null, "--"), change);
    try (SendingRun run =
        new SendingRun(this, sending, change.isNone() ? "retry" : "edit", "sent back")) {
      int code =
          run.run(
              letters.retry(query, null, settings, History.localUser(), run),
              letters.describe(query) + ", to " + settings.target(),
              next -> "to go on, run the same command again");
      if (run.foundNone()) {
        ResultPrinter.note("no open dead letter is selected");
      }
      output.print(run.toJson(), run::placesTable);
      return edit != null && run.foundNone() ? 1 : code;
    }
  }

  private int change(DeadLetters letters, DeadLetterQuery query) {
    String done = dismiss ? "dismissed" : "reopened";
    StateChange change =
        new StateChange(
            dismiss ? DeadLetterState.DISMISSED : DeadLetterState.OPEN,
            Instant.now(),
            History.localUser(),
            note,
            null);
    try (TerminalProgress progress = new TerminalProgress(done)) {
      DeadLetters.Changed changed =
          recorded(
              dismiss ? "dismiss" : "reopen",
              letters.describe(query),
              progress::count,
              () -> letters.change(query, change, progress::add));
      progress.close();
      if (reopen && state == null && progress.count() == 0 && changed.warnings().isEmpty()) {
        ResultPrinter.note("retried dead letters are reopened only by --state retried or --id");
      }
      output.print(
          changed.addTo(Json.object().put(done, progress.count())),
          () -> progress.summary() + "\n");
      changed.warnings().forEach(it -> ResultPrinter.note("warning: " + it));
      return SelectionOptions.noteUnjudged(changed.unjudged()) ? 1 : 0;
    }
  }
}
