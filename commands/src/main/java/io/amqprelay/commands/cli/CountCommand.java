package io.amqprelay.commands.cli;

import io.amqprelay.message.json.ConfigException;
import io.amqprelay.message.select.FieldPath;
import io.amqprelay.message.select.TimeBuckets;
import io.amqprelay.store.CountQuery;
import io.amqprelay.store.MessageCount;
import io.amqprelay.store.MessageStore;
import java.time.format.DateTimeFormatter;
import java.util.Locale;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** The command {@code count}. */
@Command(
    description = "Counts stored messages, by a field and by time. It needs no relay.",
    footer = {
      "  amqp-relay count --by feed",
      "  amqp-relay count --feed payment.failed --since 1d --by body.reason --per 1h"
    })
final class CountCommand extends Subcommand {
  private static final int BAR = 40;

  @Mixin final SelectionOptions options = new SelectionOptions();
  @Mixin final DatabaseOption database = new DatabaseOption();
  @Mixin final ResultPrinter output = new ResultPrinter();

  @Option(
      names = "--by",
      paramLabel = "PATH",
      order = 60,
      description =
          "By the values of a field, such as feed, routing_key, body.reason or headers.x-tenant.")
  @Nullable String by;

  @Option(
      names = "--per",
      paramLabel = "TIME",
      order = 61,
      description = "For each span of time, such as 15m, 1h or 1d.")
  @Nullable String per;

  @Option(
      names = "--tz",
      paramLabel = "ZONE",
      order = 62,
      description = "The time zone of spans and days, such as Europe/Berlin. Default: UTC.")
  @Nullable String zone;

  @Option(
      names = "--limit",
      paramLabel = "N",
      order = 63,
      description = "So many of the largest values, 1 to 1000. Default: 10.")
  int limit = 10;

  @Override
  int run() {
    if (limit < 1 || limit > CountQuery.MAX_LIMIT) {
      throw new ConfigException("--limit", "must be from 1 to " + CountQuery.MAX_LIMIT);
    }
    CountQuery query =
        CountQuery.of(
            options.selection(TimeBuckets.zone(zone, "--")),
            by == null ? null : FieldPath.parse(by, "--by"),
            TimeBuckets.parse(per, zone, "--"),
            limit);
    MessageStore store = database.store(servers);
    MessageCount count;
    try (TerminalProgress progress = new TerminalProgress("read")) {
      count = store.count(query, progress::add);
    }
    output.print(
        count.toJson(),
        () -> count.groups().isEmpty() ? count.count() + "\n" : table(count, query.per()));
    SelectionOptions.noteUnjudged(count.unjudged());
    if (count.count() == 0) {
      SelectionOptions.noteLiteralFeed(query.selection(), "count");
    } else if (by != null
        && count.other() == 0
        && count.groups().stream().allMatch(it -> it.value().isNull())) {
      ResultPrinter.note(
          "no selected message has "
              + by
              + "; a field of the body starts with body., and amqp-relay fields lists them all");
    }
    return 0;
  }

  private String table(MessageCount count, @Nullable TimeBuckets spans) {
    TextTable table = new TextTable().add(cells("FROM", "VALUE", "MESSAGES", ""));
    long largest = count.groups().stream().mapToLong(MessageCount.Group::count).max().orElseThrow();
    for (MessageCount.Group group : count.groups()) {
      String at =
          group.at() == null || spans == null
              ? ""
              : DateTimeFormatter.ISO_OFFSET_DATE_TIME.format(group.at().atZone(spans.zone()));
      table.add(
          cells(
              at,
              group.value().isNull() ? "(none)" : group.value().asText(),
              String.valueOf(group.count()),
              "\u2588".repeat((int) Math.ceil((double) BAR * group.count() / largest))));
    }
    return table
        + TerminalProgress.messages(count.count())
        + (count.other() == 0
            ? ""
            : String.format(Locale.ROOT, "; %,d under other values", count.other()))
        + "\n";
  }

  private String[] cells(String at, String value, String messages, String bar) {
    return Stream.of(per == null ? null : at, by == null ? null : value, messages, bar)
        .filter(Objects::nonNull)
        .toArray(String[]::new);
  }
}
