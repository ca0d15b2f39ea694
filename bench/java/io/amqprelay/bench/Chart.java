package io.amqprelay.bench;

import io.amqprelay.bench.Results.Line;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** The rates as an SVG bar chart: for each measure, the relay's bar and those it is set beside. */
final class Chart {
  private static final int WIDTH = 820;
  private static final int BARS_START = 250;
  private static final int LONGEST_BAR = 420;
  private static final int BAR_PITCH = 18;
  private static final int GAP = 12;
  private static final String RELAY = "relay";

  /** Their rates are not those of the relay storing messages. */
  private static final List<String> LEFT_OUT = List.of("fan-out");

  private Chart() {}

  static String svg(List<Line> lines) {
    Map<String, Map<String, Double>> measures = new LinkedHashMap<>();
    double highest = 0;
    for (Line line : lines) {
      if (line.row().relay().name().equals(Trial.RATE) && !LEFT_OUT.contains(line.row().name())) {
        var bars = measures.computeIfAbsent(line.row().title(), unused -> new LinkedHashMap<>());
        bars.put(RELAY, line.relay());
        bars.put(line.row().peer(), line.beside());
        highest = Math.max(highest, Math.max(line.relay(), line.beside()));
      }
    }
    StringBuilder marks = new StringBuilder();
    int y = 48;
    for (var measure : measures.entrySet()) {
      marks.append(text(BARS_START - 10, y, "end", measure.getKey()));
      for (var bar : measure.getValue().entrySet()) {
        marks.append(bar(y, (int) Math.ceil(LONGEST_BAR * bar.getValue() / highest), bar));
        y += BAR_PITCH;
      }
      y += GAP;
    }
    return """
        <svg xmlns="http://www.w3.org/2000/svg" width="%1$d" height="%2$d" viewBox="0 0 %1$d %2$d" \
        font-family="sans-serif" font-size="13" fill="#1f2328">
        <rect width="100%%" height="100%%" fill="#ffffff"/>
        <text x="%3$d" y="28" font-size="16" font-weight="bold">Messages stored per second</text>
        %4$s</svg>
        """
        .formatted(WIDTH, y, BARS_START, marks);
  }

  private static String bar(int y, int length, Map.Entry<String, Double> bar) {
    String colour = bar.getKey().equals(RELAY) ? "#0969da" : "#afb8c1";
    String label = "%,.0f %s".formatted(bar.getValue(), bar.getKey());
    return "<rect x=\"%d\" y=\"%d\" width=\"%d\" height=\"%d\" fill=\"%s\"/>\n"
            .formatted(BARS_START, y, length, BAR_PITCH - 3, colour)
        + text(BARS_START + length + 6, y, "start", label);
  }

  private static String text(int x, int top, String anchor, String words) {
    String escaped = words.replace("&", "&amp;").replace("<", "&lt;");
    return "<text x=\"%d\" y=\"%d\" text-anchor=\"%s\">%s</text>\n"
        .formatted(x, top + 12, anchor, escaped);
  }
}
