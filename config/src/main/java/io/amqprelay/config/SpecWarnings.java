package io.amqprelay.config;

import io.amqprelay.message.filter.FilterWarnings;
import io.amqprelay.message.template.TemplateWarnings;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The ways in which a valid listen spec would not do what it seems to ask for. */
public final class SpecWarnings {
  /** A space at either end or beside a dot, or anywhere a character that does not show. */
  private static final Pattern STRAY =
      Pattern.compile("(?:^|\\.) | (?:\\.|$)|[\\p{Z}\\p{Cc}\\p{Cf}&&[^ ]]");

  private final ListenSpec spec;
  private final Map<String, String> types = new HashMap<>();
  private final List<String> warnings = new ArrayList<>();

  private SpecWarnings(ListenSpec spec, Map<String, String> realTypes) {
    this.spec = spec;
    spec.exchanges().stream()
        .filter(exchange -> exchange.givenType() != null)
        .forEach(exchange -> types.put(exchange.name(), exchange.type()));
    types.putAll(realTypes);
  }

  /**
   * The warnings about its bindings, names, filter and templates.
   *
   * @param realTypes the types that exchanges are known to have on the broker, by name
   */
  public static List<String> of(ListenSpec spec, Map<String, String> realTypes) {
    SpecWarnings found = new SpecWarnings(spec, realTypes);
    found.checkUnbound();
    found.checkStray("queue", spec.queueName());
    spec.bindings().forEach(found::check);
    found.warnings.addAll(FilterWarnings.of(spec.command().filter()));
    found.warnings.addAll(TemplateWarnings.of(spec.command().templates()));
    return found.warnings.stream().distinct().toList();
  }

  /** The same, after the ways in which the queue's settings let the broker drop messages. */
  public static List<String> withQueueSettings(ListenSpec spec, Map<String, String> realTypes) {
    return Stream.concat(spec.queue().warnings().stream(), of(spec, realTypes).stream()).toList();
  }

  /** A warning if one of the others reads its queue too. Each reader of a stream gets all of it. */
  public static List<String> sharedQueue(ListenSpec spec, Collection<ListenSpec> others) {
    if (spec.queue().brokerNamed() || spec.queue().stream()) {
      return List.of();
    }
    return others.stream()
        .filter(other -> !other.id().equals(spec.id()))
        .filter(other -> other.queueName().equals(spec.queueName()))
        .limit(1)
        .map(
            other ->
                ("the listener %s reads the queue %s too, so each gets only some of its messages;"
                        + " give each a queue of its own")
                    .formatted(other.id(), spec.queueName()))
        .toList();
  }

  private void checkUnbound() {
    if (spec.queue().owned() && spec.bindings().isEmpty() && spec.exchanges().isEmpty()) {
      warn("nothing is bound to its queue; add a binding, or name a queue that gets messages");
    }
    for (ExchangeSpec exchange : spec.exchanges()) {
      if (bindingsTo(exchange.name()) == 0 && !isNamedByAnArgument(exchange.name())) {
        warn(
            "the spec has no binding to the exchange %s; declaring an exchange does not bind it"
                .formatted(exchange.name()));
      }
    }
  }

  private long bindingsTo(String exchange) {
    return spec.bindings().stream().filter(it -> it.exchange().equals(exchange)).distinct().count();
  }

  /** Such as a dead-letter or an alternate exchange, which is declared for others to read. */
  private boolean isNamedByAnArgument(String exchange) {
    return spec.queue().arguments().table().containsValue(exchange)
        || spec.exchanges().stream().anyMatch(it -> it.arguments().table().containsValue(exchange));
  }

  private void check(BindingSpec binding) {
    checkStray("exchange", binding.exchange());
    checkStray("routing key", binding.routingKey());
    String type = types.get(binding.exchange());
    String problem = type == null ? wildcardInWord(binding) : problem(type, binding);
    if (problem != null) {
      warn(
          "the %sexchange %s %s"
              .formatted(type == null ? "" : type + " ", binding.exchange(), problem));
    }
    if (type != null
        && List.of("topic", "direct", "fanout").contains(type)
        && !binding.arguments().isEmpty()) {
      warn(
          "the %s exchange %s ignores a binding's arguments; only a headers exchange matches them"
              .formatted(type, binding.exchange()));
    }
  }

  private @Nullable String problem(String type, BindingSpec binding) {
    return switch (type) {
      case "topic" -> wildcardInWord(binding);
      case "direct" -> onDirect(binding.routingKey());
      case "fanout" -> ignoredKey(binding.routingKey());
      case "headers" -> onHeaders(binding);
      case ExchangeSpec.CONSISTENT_HASH -> onConsistentHash(binding);
      default -> null;
    };
  }

  private static @Nullable String wildcardInWord(BindingSpec binding) {
    boolean found =
        Pattern.compile("\\.")
            .splitAsStream(binding.routingKey())
            .anyMatch(word -> word.strip().length() > 1 && hasWildcard(word));
    return found
        ? "takes the wildcard in \"%s\" literally; * and # count only as whole words between dots"
            .formatted(binding.routingKey())
        : null;
  }

  private static boolean hasWildcard(String key) {
    return key.contains("*") || key.contains("#");
  }

  private static @Nullable String onDirect(String key) {
    return key.isEmpty() || hasWildcard(key)
        ? "has no wildcards, so only messages with the very key \"%s\" arrive; bind each key that you want"
            .formatted(key)
        : null;
  }

  private static @Nullable String ignoredKey(String key) {
    return key.isEmpty() || key.equals("#") ? null : "ignores the routing key \"" + key + "\"";
  }

  private static @Nullable String onHeaders(BindingSpec binding) {
    Map<String, @Nullable Object> arguments = binding.arguments().table();
    String match = String.valueOf(arguments.getOrDefault("x-match", "all"));
    boolean matchesHeaders =
        arguments.keySet().stream()
            .anyMatch(
                name ->
                    match.endsWith("-with-x") ? !name.equals("x-match") : !name.startsWith("x-"));
    return matchesHeaders
        ? ignoredKey(binding.routingKey())
        : ("is given no header to match, so %s message arrives; put headers in the binding's"
                + " arguments (those that start with x- need x-match all-with-x or any-with-x)")
            .formatted(match.startsWith("any") ? "no" : "every");
  }

  private @Nullable String onConsistentHash(BindingSpec binding) {
    if (!binding.hasWeight()) {
      return "needs a weight, such as \"1\", as the routing key";
    }
    return bindingsTo(binding.exchange()) > 1 ? "counts only a queue's first binding" : null;
  }

  private void checkStray(String what, String name) {
    if (STRAY.matcher(name).find()) {
      warn(
          "the %s \"%s\" has a stray space or an invisible character, which counts as part of it"
              .formatted(what, name));
    }
  }

  private void warn(String warning) {
    warnings.add(warning);
  }
}
