package io.amqprelay.message.filter;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.IntNode;
import com.fasterxml.jackson.databind.node.NullNode;
import io.amqprelay.message.json.Json;
import java.io.IOException;
import java.util.List;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.Combinators;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;
import net.jqwik.api.constraints.Chars;
import net.jqwik.api.constraints.StringLength;
import net.jqwik.api.statistics.Statistics;

/** Holds the one-pass matcher to the plain definitions: a regular expression, and a tree walk. */
class FilterPropertiesTest {
  private static final String SEED = "20261225";

  @Property(seed = SEED, tries = 5000)
  void wildcardsAgreeWithARegularExpression(
      @ForAll @Chars({'a', 'B', '%'}) @StringLength(max = 8) String pattern,
      @ForAll @Chars({'A', 'a', 'b'}) @StringLength(max = 10) String text)
      throws IOException {
    var expression = Pattern.compile(pattern.replace("%", ".*"), Pattern.CASE_INSENSITIVE);
    assertThat(FilterTest.matches("k=" + pattern, Json.object().put("k", text).toString()))
        .isEqualTo(expression.matcher(text).matches());
  }

  @Property(seed = SEED)
  void aBackslashMakesAnyCharacterLiteral(@ForAll("texts") String key, @ForAll("texts") String text)
      throws IOException {
    String filter = escaped(key) + "=" + escaped(text);
    assertThat(FilterTest.matches(filter, Json.object().put(key, text).toString())).isTrue();
    assertThat(FilterTest.matches(filter, Json.object().put(key, text + "!").toString())).isFalse();
  }

  private static String escaped(String text) {
    return text.codePoints()
        .mapToObj(c -> "\\" + Character.toString(c))
        .collect(Collectors.joining());
  }

  @Provide
  Arbitrary<String> texts() {
    return Arbitraries.strings().ascii().withChars("é中").ofMinLength(1).ofMaxLength(12);
  }

  /** A filter's text beside what it means. */
  record Meaning(String text, Predicate<JsonNode> holds) {}

  @Property(seed = SEED, tries = 10_000)
  void onePassAgreesWithATreeWalk(
      @ForAll("filters") Meaning filter, @ForAll("bodies") JsonNode body) throws IOException {
    boolean expected = filter.holds().test(body);
    assertThat(FilterTest.matches(filter.text(), body.toString())).isEqualTo(expected);
    Statistics.collect(expected);
    Statistics.coverage(seen -> seen.check(true).count(count -> count > 100));
  }

  @Provide
  Arbitrary<Meaning> filters() {
    return filters(2);
  }

  private static Arbitrary<Meaning> filters(int depth) {
    Arbitrary<Meaning> tests =
        Arbitraries.of(
            new Meaning("", value -> !value.isNull()),
            new Meaning("=1", value -> value.asInt() == 1),
            new Meaning("!=1", value -> value.asInt() != 1),
            new Meaning(">1", value -> value.asInt() > 1));
    if (depth > 0) {
      tests =
          Arbitraries.oneOf(
              tests, filters(depth - 1).map(f -> new Meaning("=(" + f.text() + ")", f.holds())));
    }
    var paths =
        Arbitraries.of(".a", ".b", "[first]", "[1]", "[last]", "[any]")
            .list()
            .ofMinSize(1)
            .ofMaxSize(2);
    var clauses = Combinators.combine(paths, tests).as(FilterPropertiesTest::clause);
    return Arbitraries.oneOf(
        clauses,
        Combinators.combine(clauses, clauses)
            .as((a, b) -> new Meaning(a.text() + "&" + b.text(), a.holds().and(b.holds()))));
  }

  private static Meaning clause(List<String> steps, Meaning test) {
    return new Meaning(
        String.join("", steps).replaceFirst("^\\.", "") + test.text(),
        body -> {
          List<JsonNode> values = List.of(body);
          for (String step : steps) {
            values = values.stream().flatMap(value -> follow(value, step).stream()).toList();
          }
          return values.stream().filter(value -> !value.isMissingNode()).anyMatch(test.holds());
        });
  }

  private static List<JsonNode> follow(JsonNode value, String step) {
    return switch (step) {
      case "[any]" -> value.isArray() ? value.valueStream().toList() : List.of();
      case "[first]" -> List.of(value.path(0));
      case "[1]" -> List.of(value.path(1));
      case "[last]" -> List.of(value.path(value.size() - 1));
      default -> List.of(value.path(step.substring(1)));
    };
  }

  @Provide
  Arbitrary<JsonNode> bodies() {
    return bodies(4);
  }

  private static Arbitrary<JsonNode> bodies(int depth) {
    Arbitrary<JsonNode> scalars =
        Arbitraries.of(NullNode.instance, IntNode.valueOf(1), IntNode.valueOf(2));
    if (depth == 0) {
      return scalars;
    }
    var inner = Arbitraries.oneOf(scalars, bodies(depth - 1));
    return Arbitraries.oneOf(
        inner.list().ofMaxSize(3).map(items -> Json.array().addAll(items)),
        Arbitraries.maps(Arbitraries.of("a", "b"), inner)
            .ofMaxSize(2)
            .map(map -> Json.object().<JsonNode>setAll(map)));
  }
}
