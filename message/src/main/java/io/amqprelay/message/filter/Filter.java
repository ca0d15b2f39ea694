package io.amqprelay.message.filter;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.core.JsonParseException;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.fasterxml.jackson.databind.node.TextNode;
import io.amqprelay.message.json.ConfigException;
import io.amqprelay.message.json.Fields;
import io.amqprelay.message.json.Json;
import io.amqprelay.message.path.FieldTree;
import io.amqprelay.message.path.PathStep;
import java.io.IOException;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A compiled filter: conditions on a message's body, and dates for when it was received. Immutable;
 * filters that were written alike are equal.
 */
public final class Filter {
  public static final Filter ALL = new Filter(TextNode.valueOf(""), List.of(), DateRange.ALWAYS);

  private final JsonNode written;
  private final List<Condition> conditions;
  private final DateRange dates;

  private Filter(JsonNode written, List<Condition> conditions, DateRange dates) {
    this.written = written;
    this.conditions = conditions;
    this.dates = dates;
  }

  /**
   * Reads a filter as a URL or a command line gives it: the string, or the object's JSON text. Null
   * and blank text match everything.
   *
   * @throws ConfigException starting with {@code key}, and naming the position of a syntax error
   */
  public static Filter parse(@Nullable String text, String key) {
    if (text == null || text.isBlank()) {
      return ALL;
    }
    if (!text.stripLeading().startsWith("{")) {
      return new Filter(TextNode.valueOf(text), conditions(text, key), DateRange.ALWAYS);
    }
    JsonNode object;
    try {
      object = Json.readCommand(text.getBytes(UTF_8));
    } catch (ConfigException e) {
      throw new ConfigException(key, String.valueOf(e.getMessage()));
    }
    return read(object, key);
  }

  /** Like {@link #parse}, for a filter that stands in JSON. */
  public static Filter read(@Nullable JsonNode json, String key) {
    if (json == null || json.isNull() || json.isMissingNode()) {
      return ALL;
    }
    if (json.isTextual()) {
      return parse(json.textValue(), key);
    }
    if (!json.isObject()) {
      throw new ConfigException(
          key, "must be a string, or an object with data, date_start or date_end");
    }
    Fields fields = new Fields(json, key);
    String data = fields.text("data");
    String start = fields.text("date_start");
    String end = fields.text("date_end");
    fields.refuseUnknown();
    ObjectNode written =
        Json.object().put("data", data).put("date_start", start).put("date_end", end);
    return new Filter(
        written.removeIf(JsonNode::isNull),
        conditions(requireNonNullElse(data, ""), fields.path("data")),
        DateRange.since(start, fields.path("date_start"))
            .and(DateRange.until(end, fields.path("date_end"))));
  }

  private static List<Condition> conditions(String text, String key) {
    return FilterParser.parse(Fields.checkText(text, key), key);
  }

  public DateRange dates() {
    return dates;
  }

  /** Whether it has conditions on the body, and not only dates. */
  public boolean readsBody() {
    return !conditions.isEmpty();
  }

  /** Adds the parts of a body that it reads. */
  public void addFieldsTo(FieldTree body) {
    addFields(conditions, body);
  }

  private static void addFields(List<Condition> conditions, FieldTree tree) {
    for (Condition condition : conditions) {
      if (condition instanceof Condition.Inside inside) {
        addFields(
            inside.inner(),
            inside.step() instanceof PathStep.Field field
                ? tree.field(field.name())
                : tree.items());
      }
    }
  }

  /** Texts that every matching body has as values, in some case or spelling. */
  public List<String> requiredValues() {
    return requiredValues(conditions).toList();
  }

  private static Stream<String> requiredValues(List<Condition> conditions) {
    return conditions.stream()
        .flatMap(
            condition -> {
              if (condition instanceof Condition.Inside inside && !inside.negated()) {
                return requiredValues(inside.inner());
              }
              return condition instanceof Condition.Equal equal && !equal.pattern().matches("null")
                  ? Stream.ofNullable(equal.pattern().literal())
                  : Stream.empty();
            });
  }

  /**
   * Judges a body alone, in one pass and with memory that does not grow with its number of values.
   *
   * @param body a new parser, which is read to its end and closed
   * @throws IOException if it does not hold exactly one JSON value
   */
  public boolean matchesBody(JsonParser body) throws IOException {
    try (body) {
      if (body.nextToken() == null) {
        throw new JsonParseException(body, "it is empty");
      }
      boolean matches = ConditionEvaluator.all(conditions, body);
      if (body.nextToken() != null) {
        throw new JsonParseException(body, "there is more after the first value");
      }
      return matches;
    }
  }

  /** The filter in its standard spelling, which {@link #read} turns into an equal one. */
  public JsonNode toJson() {
    return written.deepCopy();
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof Filter filter && written.equals(filter.written);
  }

  @Override
  public int hashCode() {
    return written.hashCode();
  }

  @Override
  public String toString() {
    return written.toString();
  }
}
