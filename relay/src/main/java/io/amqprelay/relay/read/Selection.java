package io.amqprelay.relay.read;

import com.fasterxml.jackson.databind.JsonNode;
import io.amqprelay.message.body.Conditions;
import io.amqprelay.message.filter.DateRange;
import io.amqprelay.message.filter.Filter;
import io.amqprelay.message.filter.TopicPattern;
import io.amqprelay.message.json.ConfigException;
import io.amqprelay.message.visible.Visibility;
import io.amqprelay.message.where.Where;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Which stored messages are meant. A message must be in one of the {@code feeds} or in a feed that
 * one of the {@code patterns} matches, unless both are empty, and meet each other part that is
 * given. {@link Feeds#selects} judges a document. Each {@code with} gives a changed copy.
 *
 * @param dates apply in addition to the filter's
 * @param visibility limits what the filter and the where see, and what pages and live streams give;
 *     null for whole documents
 */
public record Selection(
    Set<String> feeds,
    List<TopicPattern> patterns,
    @Nullable String correlationId,
    @Nullable String messageId,
    DateRange dates,
    Filter filter,
    Where where,
    @Nullable Visibility visibility) {
  public static final int MAX_FEEDS = 1_000;
  public static final int MAX_PATTERNS = 100;

  public static final Selection ALL =
      new Selection(Set.of(), List.of(), null, null, DateRange.ALWAYS, Filter.ALL, Where.ALL, null);

  public static Selection ofFeed(String feed) {
    return ALL.withFeeds(List.of(feed), "feed");
  }

  /** Too many are a {@link ConfigException} that starts with {@code key}. */
  public Selection withFeeds(List<String> names, String key) {
    Set<String> distinct = Set.copyOf(names);
    checkCount(distinct.size(), MAX_FEEDS, key);
    return new Selection(
        distinct, patterns, correlationId, messageId, dates, filter, where, visibility);
  }

  /** A bad pattern, or too many, are a {@link ConfigException} that starts with {@code key}. */
  public Selection withPatterns(List<String> texts, String key) {
    checkCount(texts.size(), MAX_PATTERNS, key);
    List<TopicPattern> parsed = texts.stream().map(it -> TopicPattern.parse(it, key)).toList();
    return new Selection(feeds, parsed, correlationId, messageId, dates, filter, where, visibility);
  }

  private static void checkCount(int given, int most, String key) {
    if (given > most) {
      throw new ConfigException(
          key, "is given %s times, and %s is the most".formatted(given, most));
    }
  }

  public Selection withIds(@Nullable String correlation, @Nullable String message) {
    return new Selection(feeds, patterns, correlation, message, dates, filter, where, visibility);
  }

  public Selection withDates(DateRange other) {
    return new Selection(
        feeds, patterns, correlationId, messageId, other, filter, where, visibility);
  }

  public Selection withFilter(Filter other) {
    return new Selection(
        feeds, patterns, correlationId, messageId, dates, other, where, visibility);
  }

  public Selection withWhere(Where other) {
    return new Selection(
        feeds, patterns, correlationId, messageId, dates, filter, other, visibility);
  }

  public Conditions conditions() {
    return new Conditions(filter, where);
  }

  public Selection withVisibility(Visibility other) {
    return new Selection(feeds, patterns, correlationId, messageId, dates, filter, where, other);
  }

  /** As much of a stored document as its reader may see. */
  public JsonNode visiblePart(JsonNode document) {
    return visibility == null ? document : visibility.of(document);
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

  /**
   * Whether a document is a message with the wanted feed, ids and dates. It ignores the filter and
   * the where.
   */
  public boolean covers(JsonNode document) {
    JsonNode properties = document.path("properties");
    return document.path("seq").isNumber()
        && feedsOf(document).anyMatch(this::takesFeed)
        && isOrAny(correlationId, properties.path("correlation_id"))
        && isOrAny(messageId, properties.path("message_id"))
        && dates.cover(document);
  }

  private static boolean isOrAny(@Nullable String wanted, JsonNode value) {
    return wanted == null || wanted.equals(value.textValue());
  }

  /** The feeds that a stored document is in. */
  public static Stream<String> feedsOf(JsonNode document) {
    JsonNode feed = document.path("feed");
    return (feed.isArray() ? feed.valueStream() : Stream.of(feed))
        .filter(JsonNode::isTextual)
        .map(JsonNode::textValue);
  }
}
