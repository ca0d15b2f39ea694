package io.amqprelay.bench;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.amqprelay.bench.Row.Target;
import io.amqprelay.harness.Json;
import io.amqprelay.harness.Table;
import java.util.List;

/** The rows with their medians, as a table and as JSON. */
record Results(List<Line> lines, Samples samples) {
  /** A row's medians. {@code beside} is NaN for a figure that stands alone. */
  record Line(Row row, double relay, double beside, int rounds, int besideRounds) {
    double ratio() {
      return relay / beside;
    }

    boolean met() {
      return row.target().met().test(relay, ratio());
    }
  }

  static Results of(List<Row> rows, Samples samples) {
    return new Results(rows.stream().map(row -> line(row, samples)).toList(), samples);
  }

  private static Line line(Row row, Samples samples) {
    List<Double> relay = samples.of(row.relay());
    if (row.beside() == null) {
      return new Line(row, Samples.median(relay), Double.NaN, relay.size(), relay.size());
    }
    List<Double> beside = samples.of(row.beside());
    return new Line(
        row, Samples.median(relay), Samples.median(beside), relay.size(), beside.size());
  }

  Table table() {
    Table table = new Table("measure", "relay", "beside", "ratio", "target", "rounds");
    for (Line line : lines) {
      Row row = line.row;
      boolean alone = row.beside() == null;
      table.add(
          row.title(),
          row.relay().format(line.relay),
          alone ? "" : row.peer() + ": " + row.beside().format(line.beside),
          alone ? "" : "%.2f".formatted(line.ratio()),
          hasTarget(row) ? row.target().text() + (line.met() ? ": met" : ": MISSED") : "",
          line.rounds + (line.rounds == line.besideRounds ? "" : " and " + line.besideRounds));
    }
    return table;
  }

  ObjectNode json() {
    ObjectNode json = Json.MAPPER.createObjectNode();
    for (Line line : lines) {
      Row row = line.row;
      ObjectNode entry = json.withArrayProperty("rows").addObject();
      entry.put("name", row.name()).put("measure", row.title()).put("unit", row.relay().unit());
      entry.put("relay", line.relay).put("rounds", line.rounds);
      if (row.beside() != null) {
        entry.put("peer", row.peer()).put("beside", line.beside).put("ratio", line.ratio());
      }
      if (hasTarget(row)) {
        entry.put("target", row.target().text()).put("met", line.met());
      }
    }
    return json.set("samples", Json.MAPPER.valueToTree(samples.all()));
  }

  private static boolean hasTarget(Row row) {
    return !row.target().equals(Target.NONE);
  }
}
