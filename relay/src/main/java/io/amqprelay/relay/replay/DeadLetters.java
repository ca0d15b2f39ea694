package io.amqprelay.relay.replay;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.google.common.base.Strings;
import io.amqprelay.client.connect.ServerException;
import io.amqprelay.message.failure.Failure;
import io.amqprelay.message.failure.FailureGroup;
import io.amqprelay.message.filter.DateRange;
import io.amqprelay.message.json.ConfigException;
import io.amqprelay.message.json.Json;
import io.amqprelay.message.select.Selection;
import io.amqprelay.message.select.TimeBuckets;
import io.amqprelay.message.words.Words;
import io.amqprelay.relay.history.History;
import io.amqprelay.relay.transfer.SelectionPass;
import io.amqprelay.store.CountQuery;
import io.amqprelay.store.DeadLetterState;
import io.amqprelay.store.DeadLetterStates;
import io.amqprelay.store.MessageCount;
import io.amqprelay.store.MessageStore;
import io.amqprelay.store.StateChange;
import io.amqprelay.store.StoredMessage;
import java.time.Instant;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Function;
import java.util.function.LongConsumer;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * One store's dead letters: their groups, their states, and what can be done about them.
 * Thread-safe.
 */
public final class DeadLetters {
  private static final List<String> STATES = List.of("open", "retried", "dismissed");

  private final MessageStore store;
  private final DeadLetterStates states;

  /** There is no open dead letter with some id. */
  public static final class NotOpenException extends ServerException {
    private final boolean exists;

    NotOpenException(boolean exists, String message) {
      super(message);
      this.exists = exists;
    }

    /** Whether there is one in another state. */
    public boolean exists() {
      return exists;
    }
  }

  /** What a dismissal or a reopening has to say, beside its count. */
  public record Changed(long unjudged, List<String> warnings) {
    public ObjectNode addTo(ObjectNode answer) {
      warnings.forEach(answer.put("unjudged", unjudged).putArray("warnings")::add);
      return answer;
    }
  }

  public DeadLetters(MessageStore store) {
    this.store = store;
    states = store.states();
  }

  /** The query's dead letters whose present state passes a test too. */
  private Selection select(DeadLetterQuery query, Predicate<DeadLetterState> state) {
    states.refresh();
    Predicate<String> reason = reasons(query);
    return query
        .selection()
        .withDeadLetters(
            message -> {
              FailureGroup group = requireNonNull(message.failureGroup());
              if ((query.origin() != null && !query.origin().equals(group.origin()))
                  || !reason.test(group.reason())) {
                return false;
              }
              DeadLetterState now = states.of(message);
              return state.test(now) && (query.state() == null || query.state().equals(now.word()));
            });
  }

  private Predicate<String> reasons(DeadLetterQuery query) {
    String given = query.reason();
    if (given == null) {
      return reason -> true;
    }
    Selection exactly =
        Selection.ALL.withDeadLetters(
            message -> requireNonNull(message.failureGroup()).reason().equals(given));
    String part = Words.inOneCase(given);
    return count(exactly) > 0 ? given::equals : reason -> Words.inOneCase(reason).contains(part);
  }

  private long count(Selection selection) {
    return store.count(new CountQuery(selection, null, null, 1), read -> {}).count();
  }

  /** How many are open that were received within some dates. */
  public long countOpen(DateRange dates) {
    return count(
        select(
            new DeadLetterQuery(Selection.ALL.withDates(dates), null, null, null),
            DeadLetterState::isOpen));
  }

  /**
   * The groups, those with the most open ones first. With spans of time, each has its {@code
   * trend}.
   */
  public ObjectNode groups(DeadLetterQuery query, @Nullable TimeBuckets per, LongConsumer read) {
    MessageCount count =
        store.count(
            new CountQuery(
                select(query, state -> true),
                message -> {
                  FailureGroup group = requireNonNull(message.failureGroup());
                  return List.of(
                      Json.array()
                          .add(group.origin())
                          .add(group.via())
                          .add(group.reason())
                          .add(states.of(message).word()));
                },
                per,
                CountQuery.MAX_LIMIT),
            read);
    Map<FailureGroup, List<MessageCount.Group>> parts =
        count.groups().stream()
            .collect(
                Collectors.groupingBy(
                    it ->
                        new FailureGroup(
                            it.value().path(0).asText(),
                            it.value().path(1).asText(),
                            it.value().path(2).asText())));
    ObjectNode json = Json.object();
    json.putArray("groups")
        .addAll(
            parts.entrySet().stream()
                .map(it -> group(it.getKey(), it.getValue()))
                .sorted(
                    Comparator.<JsonNode>comparingLong(it -> -it.path("open").asLong())
                        .thenComparing(it -> it.path("origin").asText())
                        .thenComparing(it -> it.path("reason").asText()))
                .toList());
    return json.put("other", count.other()).put("unjudged", count.unjudged());
  }

  private static ObjectNode group(FailureGroup group, List<MessageCount.Group> parts) {
    ObjectNode json =
        Json.object()
            .put("origin", group.origin())
            .put("via", Strings.emptyToNull(group.via()))
            .put("reason", group.reason());
    STATES.forEach(
        state ->
            json.put(
                state,
                parts.stream()
                    .filter(it -> it.value().path(3).asText().equals(state))
                    .mapToLong(MessageCount.Group::count)
                    .sum()));
    json.put("first", time(parts.stream().mapToLong(MessageCount.Group::first).min().orElseThrow()))
        .put("last", time(parts.stream().mapToLong(MessageCount.Group::last).max().orElseThrow()));
    parts.stream()
        .filter(it -> it.at() != null)
        .collect(
            Collectors.groupingBy(
                it -> requireNonNull(it.at()),
                TreeMap::new,
                Collectors.summingLong(MessageCount.Group::count)))
        .forEach(
            (at, messages) ->
                json.withArrayProperty("trend")
                    .addObject()
                    .put("at", at.toString())
                    .put("count", messages));
    return json;
  }

  private static String time(long seq) {
    return Instant.ofEpochMilli(Math.floorDiv(seq, 1_000)).toString();
  }

  /** The selection of a query, for pages. Its messages' states are those of now. */
  public Selection selection(DeadLetterQuery query) {
    return select(query, state -> true);
  }

  /**
   * A dead letter's document, with its {@code state} and the {@code state_change} that led to that.
   */
  public ObjectNode withState(StoredMessage message) {
    ObjectNode json =
        Json.object()
            .<ObjectNode>setAll((ObjectNode) message.document())
            .put("state", states.of(message).word());
    StateChange change = states.lastChange(message);
    return change == null ? json : json.set("state_change", change.toJson());
  }

  /**
   * The open dead letter with this id.
   *
   * @throws NotOpenException if there is none
   */
  public StoredMessage open(String id) {
    StoredMessage message = store.get(id);
    states.refresh();
    if (message == null || message.failureGroup() == null) {
      throw new NotOpenException(false, "there is no dead letter with the id " + id);
    } else if (!states.of(message).isOpen()) {
      throw new NotOpenException(
          true, "the dead letter " + id + " is " + states.of(message).word() + "; reopen it first");
    }
    return message;
  }

  /** A retry of the query's open dead letters. */
  public Republisher retry(
      DeadLetterQuery query,
      @Nullable RepublishCursor resumed,
      Republisher.Settings settings,
      String by,
      Republisher.Observer observer) {
    if (query.state() != null && !query.state().equals("open")) {
      throw new ConfigException("only open dead letters are retried; reopen these first");
    }

    JsonNode edit = settings.edit().isNone() ? null : settings.edit().toJson();
    RetryRecords records =
        new RetryRecords(
            store,
            state ->
                new StateChange(
                    state, Instant.now(), by, null, state == DeadLetterState.OPEN ? null : edit),
            observer);
    return new Republisher(
        store, select(query, DeadLetterState::isOpen), resumed, settings, records, records);
  }

  /**
   * Dismisses the query's open dead letters, or reopens its dismissed ones. Retried ones would be
   * sent twice, so they are reopened only by their state or their ids, and never once their copy
   * has failed again. {@code changed} gets the number of further ones.
   */
  public Changed change(DeadLetterQuery query, StateChange change, LongConsumer changed) {
    boolean withRetried =
        change.state().isOpen()
            && (query.state() != null || !query.selection().ids().documents().isEmpty());
    Predicate<DeadLetterState> applies =
        state ->
            state.isOpen() != change.state().isOpen()
                && (withRetried || state != DeadLetterState.RETRIED);
    Set<String> superseded = withRetried ? withLaterAttempts() : Set.of();
    Set<String> warnings = new TreeSet<>();
    SelectionPass pass = SelectionPass.upToNewest(store, select(query, applies));
    pass.forEachPageWhile(
        page -> {
          List<StoredMessage> latest =
              page.stream().filter(it -> !superseded.contains(it.id())).toList();
          if (latest.size() < page.size()) {
            warnings.add(
                "some stay as they are, since they failed again and a later attempt stands for them");
          }
          if (withRetried
              && latest.stream()
                  .map(states::lastChange)
                  .anyMatch(it -> it != null && it.edit() != null)) {
            warnings.add(
                "some were sent with an edit; a retry sends them as they first were, unless they are edited again");
          }
          changed.accept(states.change(latest, it -> applies.test(states.of(it)), change).size());
          return true;
        });
    return new Changed(pass.unjudged(), List.copyOf(warnings));
  }

  /** The ids of the dead letters whose copy is a dead letter too. */
  private Set<String> withLaterAttempts() {
    Set<String> ids = new HashSet<>();
    Function<JsonNode, JsonNode> earlier = document -> document.path(Failure.FIELD).path("earlier");
    SelectionPass.upToNewest(
            store, Selection.ALL.withDeadLetters(it -> !earlier.apply(it.envelope()).isEmpty()))
        .forEachWhile(
            message -> {
              earlier.apply(message.document()).forEach(id -> ids.add(id.asText()));
              return true;
            });
    return ids;
  }

  /**
   * A query as the history names it. An exchange's routing key and a reason may tell of a person.
   */
  public String describe(DeadLetterQuery query) {
    return History.describe(store.name(), query.selection())
        + (query.origin() == null ? "" : ", from " + query.origin().replaceFirst("(?s)/.*", ""))
        + (query.reason() == null ? "" : ", for one reason");
  }
}
