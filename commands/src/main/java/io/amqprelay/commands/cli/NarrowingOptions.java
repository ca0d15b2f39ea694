package io.amqprelay.commands.cli;

import io.amqprelay.message.filter.DateRange;
import io.amqprelay.message.filter.Filter;
import io.amqprelay.message.filter.FilterWarnings;
import io.amqprelay.message.select.Search;
import io.amqprelay.message.select.Selection;
import io.amqprelay.message.where.Where;
import java.time.ZoneId;
import java.time.ZonedDateTime;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The options that narrow a feed, or any other selection, by date and content. */
final class NarrowingOptions {
  @Option(
      names = "--since",
      paramLabel = "DATE",
      description = "Received on or after this ISO day (in UTC), instant, or time ago such as 2h.")
  @Nullable String since;

  @Option(names = "--until", paramLabel = "DATE", description = "Received on or before it.")
  @Nullable String until;

  @Option(
      names = "--filter",
      paramLabel = "FILTER",
      description = "Only messages whose body matches, such as 'kind=post&likes>10'.")
  @Nullable String filter;

  @Option(
      names = "--where",
      paramLabel = "CEL",
      description = "Only messages of which this is true, such as 'body.total > 100'.")
  @Nullable String where;

  @Option(
      names = "--value",
      paramLabel = "TEXT",
      description =
          "Only messages in which some field's whole value is this text or number, in any case.")
  @Nullable String value;

  @Option(
      names = "--id",
      paramLabel = "ID",
      description = "Only the stored message with this _id. Repeatable.")
  List<String> ids = new ArrayList<>();

  /** An argument that the shell has kept together is a phrase. */
  private static @Nullable String query(List<String> words) {
    return words.isEmpty()
        ? null
        : words.stream()
            .map(word -> word.matches("(?s).*[\"\u201c\u201d\u201e].*") ? word : '"' + word + '"')
            .collect(Collectors.joining(" "));
  }

  Selection applyTo(Selection selection, List<String> words, ZoneId zone) {
    DateRange dates = DateRange.ofQuery(since, until, "--", ZonedDateTime.now(zone));
    if (dates.start().isAfter(dates.end())) {
      ResultPrinter.note("--since is after --until, so no time lies between them");
    }
    Filter parsed = Filter.parse(filter, "--filter");
    FilterWarnings.of(parsed).forEach(warning -> ResultPrinter.note("warning: " + warning));
    return selection
        .withDates(dates)
        .withFilter(parsed)
        .withWhere(Where.parse(where, "--where"))
        .withSearch(Search.parse(query(words), "WORD", value, "--value"))
        .withDocumentIds(ids, "--id");
  }
}
