package io.amqprelay.message.select;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.MissingNode;
import io.amqprelay.message.body.Conditions;
import io.amqprelay.message.filter.DateRange;
import io.amqprelay.message.filter.Filter;
import io.amqprelay.message.filter.TopicPattern;
import io.amqprelay.message.json.ConfigException;
import io.amqprelay.message.json.Json;
import io.amqprelay.message.template.FeedName;
import io.amqprelay.message.visible.Visibility;
import io.amqprelay.message.where.Verdict;
import io.amqprelay.message.where.Where;
import io.amqprelay.message.words.Words;
import java.time.Instant;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Which stored messages are meant. A message must be in one of the {@code feeds} or in a feed that
 * one of the {@code patterns} matches, unless both are empty, and meet each other part that is
 * given. Each {@code with} gives a changed copy.
 *
 * @param dates apply in addition to the filter's
 * @param visibility limits what the search and the conditions see, and what pages and live streams
 *     give; null for whole documents
 * @param deadLetters unless it is null, only the dead letters of which it holds
 */
public record Selection(
    Set<String> feeds,
    List<TopicPattern> patterns,
    Ids ids,
    DateRange dates,
    Search search,
    Conditions conditions,
    @Nullable Visibility visibility,
    @Nullable Predicate<MessageContent> deadLetters) {
  public static final int MAX_FEEDS = 1_000;
  public static final int MAX_PATTERNS = 100;
  public static final int MAX_IDS = 1_000;

  public static final Selection ALL =
      new Selection(
          Set.of(),
          List.of(),
          new Ids(null, null, Set.of()),
          DateRange.ALWAYS,
          Search.NONE,
          new Conditions(Filter.ALL, Where.ALL),
          null,
          null);

  /**
   * The properties that a message must have, and the documents' ids of which it must have one,
   * unless there are none.
   */
  public record Ids(
      @Nullable String correlationId, @Nullable String messageId, Set<String> documents) {
    public boolean namesProperty() {
      return correlationId != null || messageId != null;
    }
  }

  public static Selection ofFeed(String feed) {
    return ALL.withFeeds(List.of(feed), "feed");
  }

  /** Too many, or too long a name, are a {@link ConfigException} that starts with {@code key}. */
  public Selection withFeeds(List<String> names, String key) {
    Set<String> distinct = Set.copyOf(names);
    checkCount(distinct.size(), MAX_FEEDS, key);
    distinct.forEach(name -> FeedName.check(name, key));
    return new Selection(
        distinct, patterns, ids, dates, search, conditions, visibility, deadLetters);
  }

  /** A bad pattern, or too many, are a {@link ConfigException} that starts with {@code key}. */
  public Selection withPatterns(List<String> texts, String key) {
    checkCount(texts.size(), MAX_PATTERNS, key);
    List<TopicPattern> parsed = texts.stream().map(it -> TopicPattern.parse(it, key)).toList();
    return new Selection(feeds, parsed, ids, dates, search, conditions, visibility, deadLetters);
  }

  private static void checkCount(int given, int most, String key) {
    if (given > most) {
      throw new ConfigException(
          key, "is given %s times, and %s is the most".formatted(given, most));
    }
  }

  public Selection withIds(@Nullable String correlation, @Nullable String message) {
    return new Selection(
        feeds,
        patterns,
        new Ids(correlation, message, ids.documents),
        dates,
        search,
        conditions,
        visibility,
        deadLetters);
  }

  /** An empty id, or too many, are a {@link ConfigException} that starts with {@code key}. */
  public Selection withDocumentIds(List<String> given, String key) {
    checkCount(given.size(), MAX_IDS, key);
    if (given.stream().anyMatch(String::isBlank)) {
      throw new ConfigException(key, "is empty; give an id, or leave it out");
    }
    Set<String> documents =
        given.stream().map(String::strip).collect(Collectors.toUnmodifiableSet());
    return new Selection(
        feeds,
        patterns,
        new Ids(ids.correlationId, ids.messageId, documents),
        dates,
        search,
        conditions,
        visibility,
        deadLetters);
  }

  public Selection withDates(DateRange other) {
    return new Selection(feeds, patterns, ids, other, search, conditions, visibility, deadLetters);
  }

  public Selection withSearch(Search other) {
    return new Selection(feeds, patterns, ids, dates, other, conditions, visibility, deadLetters);
  }

  public Selection withFilter(Filter other) {
    return new Selection(
        feeds,
        patterns,
        ids,
        dates,
        search,
        new Conditions(other, where()),
        visibility,
        deadLetters);
  }

  public Selection withWhere(Where other) {
    return new Selection(
        feeds,
        patterns,
        ids,
        dates,
        search,
        new Conditions(filter(), other),
        visibility,
        deadLetters);
  }

  public Selection withVisibility(Visibility other) {
    return new Selection(feeds, patterns, ids, dates, search, conditions, other, deadLetters);
  }

  public Selection withDeadLetters(Predicate<MessageContent> which) {
    return new Selection(feeds, patterns, ids, dates, search, conditions, visibility, which);
  }

  public Filter filter() {
    return conditions.filter();
  }

  public Where where() {
    return conditions.where();
  }

  /** Its own dates and the filter's. */
  public DateRange allDates() {
    return dates.and(filter().dates());
  }

  /** As much of a stored document as its reader may see. */
  public JsonNode visiblePart(JsonNode document) {
    return visibility == null ? document : visibility.of(document);
  }

  public MessageContent visiblePart(MessageContent message) {
    return visibility == null ? message : message.visibleTo(visibility);
  }

  /** Whether it names no feed and no pattern, and so takes every feed. */
  public boolean takesAnyFeed() {
    return feeds.isEmpty() && patterns.isEmpty();
  }

  public boolean takesFeed(String feed) {
    return takesAnyFeed()
        || feeds.contains(feed)
        || patterns.stream().anyMatch(pattern -> pattern.matches(feed));
  }

  /** Whether it selects every message. */
  public boolean isAll() {
    return takesAnyFeed() && isByFeedsAndDates() && allDates().equals(DateRange.ALWAYS);
  }

  /** Whether it asks nothing else of a message. */
  public boolean isByFeedsAndDates() {
    return deadLetters == null
        && ids.documents.isEmpty()
        && !ids.namesProperty()
        && search.isNone()
        && !filter().readsBody()
        && where().isAll();
  }

  public boolean readsBody() {
    return conditions.readBody() || !search.isNone();
  }

  /**
   * The words that every message has which the filter and the {@code where} select. A message with
   * a JSON body that lacks one is ruled out, and never unjudged. A reader with limits can make a
   * {@code where} fail at will, so its words must not be looked up among those that the reader
   * cannot see.
   */
  public Set<String> wordsOfConditions() {
    return Stream.concat(
            filter().requiredValues().stream(),
            visibility == null ? where().requiredValues().stream() : Stream.empty())
        .flatMap(value -> Words.ofEqual(value).stream())
        .collect(Collectors.toSet());
  }

  /** Whether a message has the wanted feed, id and date, which takes none of its content. */
  public boolean covers(MessageContent message) {
    Instant received = Instant.ofEpochMilli(Math.floorDiv(message.seq(), 1_000));
    if (!dates.contain(received)
        || !filter().dates().contain(received)
        || !(ids.documents.isEmpty() || ids.documents.contains(message.id()))) {
      return false;
    }
    if (deadLetters != null && (message.failureGroup() == null || !deadLetters.test(message))) {
      return false;
    }
    for (String feed : message.feeds()) {
      if (takesFeed(feed)) {
        return true;
      }
    }
    return false;
  }

  /** Reads no more of the message than it needs. */
  public Verdict judge(MessageContent message) {
    if (!covers(message)
        || (ids.namesProperty() && !hasProperties(message.envelope().path("properties")))) {
      return Verdict.NO_MATCH;
    }
    MessageContent visible = visiblePart(message);
    Verdict found =
        search.isNone()
            ? Verdict.MATCH
            : search.mayBeIn(visible::mayHaveWords) ? search.judge(visible) : Verdict.NO_MATCH;
    if (!found.matches() || (!filter().readsBody() && where().isAll())) {
      return found;
    }
    boolean readsEnvelope = where().readsEnvelope() || !filter().dates().equals(DateRange.ALWAYS);
    Verdict verdict =
        conditions.judge(
            readsEnvelope ? visible.envelope() : MissingNode.getInstance(),
            visible::textForConditions);
    // The index skips most such messages unseen, and the others must get the same verdict.
    return verdict.failure() != null && Search.isJsonWithout(wordsOfConditions(), visible)
        ? new Verdict(false, null, verdict.cost())
        : verdict;
  }

  private boolean hasProperties(JsonNode properties) {
    JsonNode tree = Json.tree(properties);
    return isOrAny(ids.correlationId, tree.path("correlation_id"))
        && isOrAny(ids.messageId, tree.path("message_id"));
  }

  private static boolean isOrAny(@Nullable String wanted, JsonNode value) {
    return wanted == null || wanted.equals(value.textValue());
  }
}
