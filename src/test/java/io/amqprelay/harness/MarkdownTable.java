package io.amqprelay.harness;

import java.util.ArrayList;
import java.util.List;

/** A table that reads well in a terminal and is Markdown too. Figures line up on the right. */
public final class MarkdownTable {
  private final List<List<String>> rows = new ArrayList<>();

  public MarkdownTable(String... titles) {
    rows.add(List.of(titles));
  }

  public void add(String... cells) {
    rows.add(List.of(cells));
  }

  @Override
  public String toString() {
    var lines = new ArrayList<StringBuilder>();
    rows.forEach(row -> lines.add(new StringBuilder("|")));
    var rule = new StringBuilder("|");
    for (int c = 0; c < rows.get(0).size(); c++) {
      int column = c;
      int width = rows.stream().mapToInt(row -> row.get(column).length()).max().orElseThrow();
      var cell = " %" + (column == 0 ? "-" : "") + width + "s |";
      for (int r = 0; r < rows.size(); r++) {
        lines.get(r).append(cell.formatted(rows.get(r).get(column)));
      }
      rule.append("-".repeat(width + 1)).append(column == 0 ? "-|" : ":|");
    }
    lines.add(1, rule);
    return String.join("\n", lines) + "\n";
  }
}
