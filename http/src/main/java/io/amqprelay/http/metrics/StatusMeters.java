package io.amqprelay.http.metrics;

import com.fasterxml.jackson.databind.JsonNode;
import io.micrometer.core.instrument.FunctionCounter;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.Meter;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tags;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;

/**
 * Mirrors a status as meters, so that the two cannot disagree, and a series ends when its listener
 * or gateway does. One thread at a time may update it and read the registry.
 */
final class StatusMeters {
  private static final List<String> LISTENER_STATES =
      List.of("running", "draining", "waiting", "failed", "standby", "paused");
  private static final List<String> GATEWAY_STATES =
      List.of("running", "starting", "waiting", "failed", "standby");
  private static final List<String> INDEX_STATES = List.of("ready", "building", "failed");

  private enum Kind {
    BUILD("build.info", false, "Always 1; the label has the relay's version"),
    CONFIG_VALID("config.valid", false, "0 while the config document has a mistake"),
    REJECTED_WAITING("rejected.waiting.messages", false, "Messages in the rejected database"),
    DEAD_OPEN("dead.letters.open", false, "Dead letters that are neither retried nor dismissed"),
    DEAD_EXPIRING(
        "dead.letters.expiring", false, "Open dead letters that retention is about to drop"),
    READY("ready", false, "1 while /readyz answers 200"),
    LEAD("lead", false, "1 on the leader, which answers commands"),
    HAS_LEADER("has.leader", false, "1 while this relay leads, or sees that another does"),
    STORED("messages.stored", true, "Messages that CouchDB has confirmed"),
    REPEATED("messages.repeated", true, "Messages that were stored already"),
    REJECTED("messages.rejected", true, "Messages set aside in the rejected database"),
    FILTERED("messages.filtered", true, "Messages that the listener's filter left out"),
    BACKLOG("backlog.messages", false, "Messages that wait to be stored"),
    LISTENER_STATE("listener.state", false, "1 for the state that the listener is in"),
    INDEX_STATE("index.state", false, "1 for the state that the database's index is in"),
    INDEX_BEHIND("index.behind.changes", false, "Changes that the index does not hold yet"),
    PERIODS("retention.periods", false, "Periods that the database's messages are in"),
    PERIODS_DROPPED("retention.dropped.periods", true, "Expired periods that this relay dropped"),
    KEEP_WAITING("retention.shorter.keep", false, "1 while a shorter keep waits to take effect"),
    RETENTION_FAILING("retention.failing", false, "1 while periods cannot be made or dropped"),
    GATEWAY_STATE("gateway.state", false, "1 for the state that the gateway is in"),
    GATEWAY_CLIENTS("gateway.clients", false, "Clients of the gateway"),
    GATEWAY_SUBSCRIPTIONS(
        "gateway.subscriptions", false, "Durable subscriptions, such as webhooks"),
    GATEWAY_FAILURE("gateway.last.failure.seconds", false, "Unix time of the last failed delivery"),
    GATEWAY_EVENTS("gateway.events", true, "What the gateway has counted, by outcome");

    final String meter;
    final boolean isCounter;
    final String help;

    Kind(String meter, boolean isCounter, String help) {
      this.meter = Metrics.PREFIX + meter;
      this.isCounter = isCounter;
      this.help = help;
    }
  }

  private record Series(Kind kind, Tags tags) {}

  private final MeterRegistry registry;
  private final Map<Series, Long> values = new HashMap<>();
  private final Map<Series, Meter> meters = new HashMap<>();

  StatusMeters(MeterRegistry registry) {
    this.registry = registry;
  }

  void update(
      JsonNode status, boolean ready, OptionalLong rejected, List<DeadLetterCounter.Counts> dead) {
    values.clear();
    for (DeadLetterCounter.Counts each : dead) {
      values.put(new Series(Kind.DEAD_OPEN, Tags.of("db", each.db())), each.open());
      values.put(new Series(Kind.DEAD_EXPIRING, Tags.of("db", each.db())), each.expiring());
    }
    flag(Kind.BUILD, Tags.of("version", status.path("version").asText()), true);
    flag(Kind.CONFIG_VALID, Tags.empty(), status.path("config-valid").asBoolean());
    rejected.ifPresent(count -> values.put(new Series(Kind.REJECTED_WAITING, Tags.empty()), count));
    flag(Kind.READY, Tags.empty(), ready);
    flag(Kind.LEAD, Tags.empty(), status.path("lead").asBoolean());
    flag(Kind.HAS_LEADER, Tags.empty(), status.path("has-leader").asBoolean());
    status.path("listeners").forEach(this::listener);
    status.path("indexes").forEach(this::index);
    status.path("retention").forEach(this::retention);
    status.path("gateways").forEach(this::gateway);

    meters.forEach(
        (series, meter) -> {
          if (!values.containsKey(series)) {
            registry.remove(meter);
          }
        });
    meters.keySet().retainAll(values.keySet());
    values.keySet().forEach(series -> meters.computeIfAbsent(series, this::register));
  }

  /** The queue label separates a listener from the one it replaced, which may still be draining. */
  private void listener(JsonNode listener) {
    Tags tags =
        Tags.of("listener", listener.path("id").asText(), "queue", listener.path("queue").asText());
    number(Kind.STORED, tags, listener.path("stored"));
    number(Kind.REPEATED, tags, listener.path("repeated"));
    number(Kind.REJECTED, tags, listener.path("rejected"));
    number(Kind.FILTERED, tags, listener.path("filtered"));
    number(Kind.BACKLOG, tags, listener.path("backlog"));
    state(Kind.LISTENER_STATE, tags, LISTENER_STATES, listener);
  }

  private void index(JsonNode index) {
    Tags tags = Tags.of("db", index.path("db").asText());
    state(Kind.INDEX_STATE, tags, INDEX_STATES, index);
    number(Kind.INDEX_BEHIND, tags, index.path("behind"));
  }

  private void retention(JsonNode retention) {
    Tags tags = Tags.of("db", retention.path("db").asText());
    number(Kind.PERIODS, tags, retention.path("periods"));
    number(Kind.PERIODS_DROPPED, tags, retention.path("dropped"));
    flag(Kind.KEEP_WAITING, tags, retention.has("shorter"));
    flag(Kind.RETENTION_FAILING, tags, retention.hasNonNull("error"));
  }

  private void gateway(JsonNode gateway) {
    Tags tags = Tags.of("gateway", gateway.path("name").asText());
    state(Kind.GATEWAY_STATE, tags, GATEWAY_STATES, gateway);
    number(Kind.GATEWAY_CLIENTS, tags, gateway.path("clients"));
    number(Kind.GATEWAY_SUBSCRIPTIONS, tags, gateway.path("subscriptions"));
    JsonNode failed = gateway.at("/failures/0/at");
    if (failed.isTextual()) {
      values.put(
          new Series(Kind.GATEWAY_FAILURE, tags), Instant.parse(failed.asText()).getEpochSecond());
    }
    gateway
        .path("counts")
        .forEachEntry((name, n) -> number(Kind.GATEWAY_EVENTS, tags.and("outcome", name), n));
  }

  private void state(Kind kind, Tags tags, List<String> states, JsonNode owner) {
    String now = owner.path("state").asText();
    states.forEach(state -> flag(kind, tags.and("state", state), state.equals(now)));
  }

  private void flag(Kind kind, Tags tags, boolean on) {
    values.put(new Series(kind, tags), on ? 1L : 0L);
  }

  /** An unknown number has no series, since a 0 would look healthy. */
  private void number(Kind kind, Tags tags, JsonNode value) {
    if (value.isNumber()) {
      values.put(new Series(kind, tags), value.asLong());
    }
  }

  private Meter register(Series series) {
    Kind kind = series.kind();
    return kind.isCounter
        ? FunctionCounter.builder(kind.meter, values, all -> all.getOrDefault(series, 0L))
            .description(kind.help)
            .tags(series.tags())
            .register(registry)
        : Gauge.builder(kind.meter, values, all -> all.getOrDefault(series, 0L))
            .description(kind.help)
            .tags(series.tags())
            .register(registry);
  }
}
