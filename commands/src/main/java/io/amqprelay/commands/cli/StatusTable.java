package io.amqprelay.commands.cli;

import com.fasterxml.jackson.databind.JsonNode;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Relays' statuses as text. It remembers the last ones, for rates. Not thread-safe. */
final class StatusTable {
  private static final List<String> COUNTS = List.of("stored", "repeated", "rejected", "filtered");
  private static final int FAR_BEHIND = 1_000;

  private final boolean withRates;
  private Map<List<String>, JsonNode> before = Map.of();
  private Duration then = Duration.ZERO;

  StatusTable(boolean withRates) {
    this.withRates = withRates;
  }

  /** The time is on any steady clock. */
  String render(List<JsonNode> statuses, Duration now) {
    Map<List<String>, JsonNode> seen = new HashMap<>();
    double seconds = now.minus(then).toNanos() / 1e9;
    List<String> parts = new ArrayList<>();
    for (JsonNode status : statuses) {
      String relay = status.path("relay").asText();
      String role = status.path("lead").asBoolean() ? " (leader)" : "";
      String version = status.has("version") ? ", version " + status.path("version").asText() : "";
      TextTable heading = new TextTable().add(relay + role + version);
      JsonNode nodes = status.path("nodes");
      if (nodes.valueStream().anyMatch(server -> server.path("all").size() > 1)) {
        heading.add(
            "nodes: RabbitMQ %s, CouchDB %s"
                .formatted(
                    nodes.at("/rabbitmq/current").asText("none"),
                    nodes.at("/couchdb/current").asText("none")));
      }
      status.path("problems").forEach(problem -> heading.add("problem: " + problem.asText()));
      TextTable table = new TextTable().add(titles());
      for (JsonNode listener : status.path("listeners")) {
        List<String> key =
            List.of(relay, listener.path("id").asText(), listener.path("queue").asText());
        table.add(row(listener, before.get(key), seconds));
        seen.put(key, listener);
      }
      parts.add(
          heading.toString()
              + table
              + warnings(status.path("listeners"))
              + indexes(status.path("indexes"))
              + retention(status.path("retention"))
              + gateways(status.path("gateways")));
    }
    before = seen;
    then = now;
    return statuses.isEmpty() ? "no relay answers\n" : String.join("\n", parts);
  }

  private static String warnings(JsonNode listeners) {
    TextTable lines = new TextTable();
    for (JsonNode listener : listeners) {
      for (JsonNode warning : listener.path("warnings")) {
        lines.add("warning: " + listener.path("id").asText() + ": " + warning.asText());
      }
    }
    return lines.toString();
  }

  /** Only those that are worth a look: a ready one is nearly always a few changes behind. */
  private static String indexes(JsonNode indexes) {
    TextTable table = new TextTable().add("INDEX OF", "STATE", "BEHIND", "ERROR");
    boolean any = false;
    for (JsonNode index : indexes) {
      String state = index.path("state").asText();
      if (state.equals("failed") || index.path("behind").asLong() >= FAR_BEHIND) {
        any = true;
        table.add(
            index.path("db").asText(),
            state,
            index.path("behind").asText("-"),
            index.path("error").asText(""));
      }
    }
    return any ? "\n" + table : "";
  }

  private static String retention(JsonNode names) {
    TextTable table = new TextTable().add("RETENTION OF", "KEEP", "PERIOD", "PERIODS", "ERROR");
    TextTable warnings = new TextTable();
    for (JsonNode name : names) {
      String db = name.path("db").asText();
      table.add(
          db,
          name.path("keep").asText("for ever"),
          name.path("period").asText("-"),
          name.path("periods").asText(),
          name.path("error").asText(""));
      JsonNode shorter = name.path("shorter");
      if (shorter.isObject()) {
        warnings.add(
            "warning: %s: keep %s takes effect at %s, unless it is changed back; periods dropped then: %s"
                .formatted(
                    db,
                    shorter.path("keep").asText(),
                    shorter.path("from").asText(),
                    shorter.path("drops").size()));
        shorter.path("drops").forEach(period -> warnings.add("  " + period.asText()));
      }
    }
    return names.isEmpty() ? "" : "\n" + table + warnings;
  }

  private static String gateways(JsonNode gateways) {
    TextTable table =
        new TextTable().add("GATEWAY", "STATE", "CLIENTS", "SUBSCRIPTIONS", "COUNTS", "ERROR");
    for (JsonNode gateway : gateways) {
      table.add(
          gateway.path("name").asText(),
          gateway.path("state").asText(),
          gateway.path("clients").asText(),
          gateway.path("subscriptions").asText("-"),
          gateway
              .path("counts")
              .propertyStream()
              .filter(count -> count.getValue().asLong() != 0)
              .map(count -> count.getKey() + " " + count.getValue())
              .collect(Collectors.joining(", ")),
          gateway.path("error").asText(""));
    }
    return gateways.isEmpty() ? "" : "\n" + table + failures(gateways);
  }

  private static String failures(JsonNode gateways) {
    TextTable table =
        new TextTable().add("GATEWAY", "EVENT", "SUBSCRIBER", "LAST FAILURE", "REASON");
    boolean any = false;
    for (JsonNode gateway : gateways) {
      for (JsonNode failure : gateway.path("failures")) {
        any = true;
        table.add(
            gateway.path("name").asText(),
            failure.path("topic").asText(),
            failure.path("subscriber").asText(),
            failure.path("at").asText(),
            failure.path("reason").asText());
      }
    }
    return any ? "\n" + table : "";
  }

  private String[] titles() {
    String rates = withRates ? " RATE/S LEFT" : "";
    return ("ID QUEUE STATE STORED REPEATED REJECTED FILTERED BACKLOG" + rates + " ERROR")
        .split(" ");
  }

  private String[] row(JsonNode listener, @Nullable JsonNode earlier, double seconds) {
    List<String> cells = new ArrayList<>();
    Stream.of(List.of("id", "queue", "state"), COUNTS, List.of("backlog"))
        .flatMap(List::stream)
        .forEach(key -> cells.add(listener.path(key).asText("-")));
    if (withRates && earlier == null) {
      cells.addAll(List.of("-", "-"));
    } else if (withRates && earlier != null) {
      long backlog = listener.path("backlog").asLong();
      cells.add(String.valueOf(Math.round((handled(listener) - handled(earlier)) / seconds)));
      boolean known = listener.hasNonNull("backlog") && earlier.hasNonNull("backlog");
      cells.add(
          known ? timeLeft(backlog, (earlier.path("backlog").asLong() - backlog) / seconds) : "-");
    }
    cells.add(listener.path("error").asText(""));
    return cells.toArray(String[]::new);
  }

  private static long handled(JsonNode listener) {
    return COUNTS.stream().mapToLong(count -> listener.path(count).asLong()).sum();
  }

  /** By how fast the backlog shrinks, which counts publishers and other relays in. */
  private static String timeLeft(long backlog, double shrinking) {
    if (backlog == 0 || shrinking <= 0) {
      return backlog == 0 ? "-" : "never";
    }
    Duration left = Duration.ofSeconds((long) Math.ceil(backlog / shrinking));
    return "%d:%02d:%02d".formatted(left.toHours(), left.toMinutesPart(), left.toSecondsPart());
  }
}
