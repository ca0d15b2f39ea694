package io.amqprelay.e2e.web;

import java.util.List;
import java.util.regex.Pattern;

/** Prometheus's conventions for names, which {@code promtool check metrics} also applies. */
final class MetricNaming {
  private static final Pattern FAMILY = Pattern.compile("(?m)^# TYPE (\\S+) (\\S+)$");
  private static final String BAD_WORDS =
      "s|ms|us|ns|sec|b|kb|mb|gb|tb|pb|m|h|d|minutes|hours|days|weeks|bits"
          + "|(pico|nano|micro|milli|kilo|kibi|mega|mebi|giga|gibi)(seconds|bytes)"
          + "|counter|gauge|histogram|summary";

  private MetricNaming() {}

  /** The metrics of a scrape that break a convention. */
  static List<String> offenders(String scrape) {
    return FAMILY
        .matcher(scrape)
        .results()
        .filter(family -> !isConventional(family.group(1), family.group(2), scrape))
        .map(family -> family.group(1))
        .toList();
  }

  private static boolean isConventional(String name, String type, String scrape) {
    return name.matches("[a-z][a-z0-9_]*")
        && !name.matches(".*_(" + BAD_WORDS + ")(_.*)?")
        && name.endsWith("_total") == type.equals("counter")
        && (type.matches("histogram|summary") || !name.matches(".*_(bucket|count|sum)"))
        && Pattern.compile("# HELP " + name + " \\S").matcher(scrape).find();
  }
}
