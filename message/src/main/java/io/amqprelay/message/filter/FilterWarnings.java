package io.amqprelay.message.filter;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * Finds what is valid in a filter but was probably meant as another language's syntax. It looks at
 * the text as written, so a backslash before the character in question says that it is meant.
 */
public final class FilterWarnings {
  private static final Pattern ESCAPED = Pattern.compile("(?s)\\\\.");
  private static final Pattern INNER_FILTER = Pattern.compile("=\\s*\\([^()]*\\)");
  private static final String CLAUSE = "(?:^|&)\\s*";
  private static final String SECOND_CONDITION_IN_VALUE =
      "[=<>]\\s*+[^&=<>(\\s][^&=<>(]*[,;\\s][\\w.\\[\\]]++\\s*+!?[=<>]";
  private static final String PROPERTY =
      "(?:headers|content_?(?:type|encoding)|(?:correlation|message|user|app)_?id|delivery_?mode"
          + "|reply_?to|priority|expiration|timestamp|type)\\b";

  /** For the outermost clauses, whose paths start at the body. */
  private static final List<Rule> PATHS =
      List.of(
          new Rule(
              CLAUSE + "body\\s*[.\\[]",
              "looks for a field named body inside the body; leave out \"body.\""),
          new Rule(CLAUSE + "\\$\\s*[.\\[{]", "looks for a field named $; write the path alone"),
          new Rule(
              CLAUSE + "(?i:properties\\s*\\.\\s*" + PROPERTY + "|routing[-_]?key\\b)",
              "sees only the body, not a message's properties or routing key; use where for those"));

  private static final List<Rule> TEXT =
      List.of(
          new Rule(
              "(?:^|[&(])[^=&(]*+=\\s*=",
              "has ==, which looks for a value that starts with =; write one ="),
          new Rule(
              "(?:^|[=&(])\\s*[\"'\u201c\u2018]",
              "has quotes, which count as part of the name or value; leave them out"),
          new Rule(
              "\\||(?i:\\s(?:or|and)\\s)[^&=<>]*+[=<>]|" + SECOND_CONDITION_IN_VALUE,
              "takes |, commas, spaces, \"or\" and \"and\" as plain text; join conditions with &,"
                  + " or use where"),
          new Rule(
              "(?:^|&)[^=<>&:]*+:[^=<>&]*+(?:$|&)",
              "takes : as part of a field's name; compare with ="),
          new Rule("=\\s*\\*|\\*\\s*(?:$|[&)])", "takes * as plain text; its wildcard is %"),
          new Rule(
              "[\u00a0\u2007\u202f\\p{Cf}]",
              "has a no-break space or an invisible character, which counts as part of the name or"
                  + " value; type it again with plain spaces"));

  private record Rule(Pattern pattern, String warning) {
    Rule(String pattern, String warning) {
      this(Pattern.compile(pattern), warning);
    }
  }

  private FilterWarnings() {}

  public static List<String> of(Filter filter) {
    JsonNode json = filter.toJson();
    String written = json.isTextual() ? json.asText() : json.path("data").asText();
    String text = ESCAPED.matcher(written).replaceAll("~");
    return Stream.concat(broken(PATHS, outermost(text)), broken(TEXT, text))
        .map(rule -> "the filter " + rule.warning())
        .toList();
  }

  private static Stream<Rule> broken(List<Rule> rules, String text) {
    return rules.stream().filter(rule -> rule.pattern().matcher(text).find());
  }

  private static String outermost(String text) {
    String shorter = INNER_FILTER.matcher(text).replaceAll("");
    return shorter.equals(text) ? text : outermost(shorter);
  }
}
