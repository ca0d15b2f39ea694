package io.amqprelay.bench;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.amqprelay.bench.BenchRow.Target;
import io.amqprelay.harness.JsonNodes;
import io.amqprelay.harness.MarkdownTable;
import java.util.List;

/** The rows with their medians, as a table and as JSON. */
record Results(List<Line> lines, RoundFigures samples) {
  /** A row's medians. */
  record Line(BenchRow row, double relay, double beside, int rounds, int besideRounds) {
    double ratio() {
      return relay / beside;
    }

    boolean met() {
      return row.target().met().test(ratio());
    }
  }

  static Results of(List<BenchRow> rows, RoundFigures samples) {
    return new Results(rows.stream().map(row -> line(row, samples)).toList(), samples);
  }

  private static Line line(BenchRow row, RoundFigures samples) {
    List<Double> relay = samples.of(row.relay());
    List<Double> beside = samples.of(row.beside());
    return new Line(
        row, RoundFigures.median(relay), RoundFigures.median(beside), relay.size(), beside.size());
  }

  MarkdownTable table() {
    MarkdownTable table =
        new MarkdownTable("measure", "relay", "beside", "ratio", "target", "rounds");
    for (Line line : lines) {
      BenchRow row = line.row;
      table.add(
          row.title(),
          row.relay().format(line.relay),
          row.peer() + ": " + row.beside().format(line.beside),
          (line.ratio() < 0.1 ? "%.4f" : "%.2f").formatted(line.ratio()),
          hasTarget(row) ? row.target().text() + (line.met() ? ": met" : ": MISSED") : "",
          line.rounds + (line.rounds == line.besideRounds ? "" : " and " + line.besideRounds));
    }
    return table;
  }

  ObjectNode json() {
    ObjectNode json = JsonNodes.MAPPER.createObjectNode();
    for (Line line : lines) {
      BenchRow row = line.row;
      ObjectNode entry = json.withArrayProperty("rows").addObject();
      entry.put("name", row.name()).put("measure", row.title()).put("unit", row.relay().unit());
      entry.put("relay", line.relay).put("rounds", line.rounds);
      entry.put("peer", row.peer()).put("beside", line.beside).put("ratio", line.ratio());
      if (hasTarget(row)) {
        entry.put("target", row.target().text()).put("met", line.met());
      }
    }
    return json.set("samples", JsonNodes.MAPPER.valueToTree(samples.all()));
  }

  private static boolean hasTarget(BenchRow row) {
    return !row.target().equals(Target.NONE);
  }
}
