package io.amqprelay.commands.cli;

import io.amqprelay.commands.log.LogLine;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** Columns of text for a terminal. */
final class TextTable {
  private final List<List<String>> rows = new ArrayList<>();

  TextTable add(String... cells) {
    rows.add(Stream.of(cells).map(LogLine::plain).toList());
    return this;
  }

  @Override
  public String toString() {
    Map<Integer, Integer> widths = new HashMap<>();
    for (List<String> row : rows) {
      for (int column = 0; column < row.size(); column++) {
        widths.merge(column, row.get(column).length(), Math::max);
      }
    }
    StringBuilder text = new StringBuilder();
    for (List<String> row : rows) {
      StringBuilder line = new StringBuilder();
      for (int column = 0; column < row.size(); column++) {
        String cell = row.get(column);
        line.append(cell).append(" ".repeat(widths.getOrDefault(column, 0) - cell.length() + 2));
      }
      text.append(line.toString().stripTrailing()).append('\n');
    }
    return text.toString();
  }
}
