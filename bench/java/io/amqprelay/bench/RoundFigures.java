package io.amqprelay.bench;

import io.amqprelay.bench.Trial.Figure;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** Every figure that the trials' rounds have given. */
final class RoundFigures {
  private final Map<String, Map<String, List<Double>>> byTrial = new LinkedHashMap<>();

  void add(Trial trial, Map<String, Double> figures) {
    var known = byTrial.computeIfAbsent(key(trial), unused -> new TreeMap<>());
    figures.forEach(
        (name, value) -> known.computeIfAbsent(name, n -> new ArrayList<>()).add(value));
  }

  List<Double> of(Figure figure) {
    return byTrial.get(key(figure.trial())).get(figure.name());
  }

  /** By trial and then by figure, in the order of the rounds. */
  Map<String, Map<String, List<Double>>> all() {
    return byTrial;
  }

  static double median(List<Double> values) {
    List<Double> sorted = values.stream().sorted().toList();
    return (sorted.get((sorted.size() - 1) / 2) + sorted.get(sorted.size() / 2)) / 2;
  }

  /** By nearest rank. */
  static double percentile(List<Double> values, int percent) {
    return values.stream().sorted().toList().get((values.size() * percent + 99) / 100 - 1);
  }

  private static String key(Trial trial) {
    return trial.group() + "/" + trial.name();
  }
}
