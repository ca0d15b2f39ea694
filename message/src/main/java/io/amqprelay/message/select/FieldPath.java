package io.amqprelay.message.select;

import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.BooleanNode;
import com.fasterxml.jackson.databind.node.DecimalNode;
import com.fasterxml.jackson.databind.node.LongNode;
import com.fasterxml.jackson.databind.node.TextNode;
import com.google.common.collect.Lists;
import io.amqprelay.message.body.BodyText;
import io.amqprelay.message.document.DocumentFields;
import io.amqprelay.message.document.HeaderTypes;
import io.amqprelay.message.json.ConfigException;
import io.amqprelay.message.json.Fields;
import io.amqprelay.message.json.Json;
import io.amqprelay.message.json.StrictText;
import io.amqprelay.message.path.JsonPath;
import io.amqprelay.message.path.MessageFields;
import io.amqprelay.message.path.PathStep;
import io.amqprelay.message.path.TextScanner;
import io.amqprelay.message.words.Words;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.math.BigDecimal;
import java.util.Collection;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * A path into a stored message, such as {@code feed}, {@code body.reason} or {@code
 * headers.x-tenant}. A path goes into every item of a list, unless it names one.
 */
public final class FieldPath {
  /** The fields that say how a document is stored. The index leaves them out. */
  public static final List<String> NOT_INDEXED =
      List.of("_rev", "_attachments", "original", DocumentFields.SENT_AS, HeaderTypes.FIELD);

  private static final Set<String> WITHOUT_PARTS = Set.of("feed", "_id", "seq");
  private static final int MOST_VALUES = 10_000;

  private final String field;
  private final List<PathStep> inner;

  private FieldPath(String field, List<PathStep> inner) {
    this.field = field;
    this.inner = inner;
  }

  /** Throws a {@link ConfigException} that starts with {@code key}. */
  public static FieldPath parse(String text, String key) {
    String written = StrictText.withoutByteOrderMark(text).strip();
    JsonPath path =
        JsonPath.parse(
            new TextScanner(
                written.matches("(?s)headers[.\\[].*") ? "properties." + written : written, key),
            "");
    String property = MessageFields.unknownProperty(path);
    if (property != null) {
      throw new ConfigException(key, MessageFields.noProperty(property));
    } else if (path.steps().contains(PathStep.Items.LAST)) {
      throw new ConfigException(
          key, "takes no [last]; name an item's number, or leave it out for every item");
    } else if (!(path.steps().get(0) instanceof PathStep.Field first)) {
      throw new ConfigException(
          key, "a path starts with a field, as in body.reason, feed or routing_key");
    } else if (NOT_INDEXED.contains(first.name())) {
      throw new ConfigException(
          key, first.name() + " says how a message is stored, and cannot be counted by");
    } else if (WITHOUT_PARTS.contains(first.name()) && path.steps().size() > 1) {
      throw new ConfigException(key, "takes " + first.name() + " only as a whole");
    } else {
      return new FieldPath(
          Fields.fold(first.name()).equals("routingkey") ? "routing_key" : first.name(),
          path.steps().subList(1, path.steps().size()));
    }
  }

  /**
   * The different values that a message has there, other than null. Equal numbers are one value.
   */
  public Collection<JsonNode> valuesIn(MessageContent message) {
    return switch (field) {
      case "feed" -> Lists.transform(message.feeds(), TextNode::valueOf);
      case "_id" -> List.of(TextNode.valueOf(message.id()));
      case "seq" -> List.of(LongNode.valueOf(message.seq()));
      case "body" -> inBody(message.text());
      default -> {
        try (JsonParser json = Json.tree(message.envelope().path(field)).traverse()) {
          yield json.nextToken() == null || json.hasToken(JsonToken.NOT_AVAILABLE)
              ? List.of()
              : read(json);
        } catch (IOException e) {
          throw new UncheckedIOException(e);
        }
      }
    };
  }

  private Collection<JsonNode> inBody(@Nullable BodyText body) {
    if (body == null) {
      return List.of();
    }
    return body.<Optional<Collection<JsonNode>>>parseShortened(
            new ShortText(),
            json -> {
              Collection<JsonNode> values = json.nextToken() == null ? List.of() : read(json);
              return json.nextToken() == null ? Optional.of(values) : Optional.empty();
            },
            notJson -> Optional.empty())
        .orElseGet(() -> asText(body));
  }

  private Collection<JsonNode> asText(BodyText body) {
    ShortText text = new ShortText();
    return inner.isEmpty()
            && body.forEachPart(
                part -> {
                  text.add(part);
                  return true;
                })
        ? List.of(TextNode.valueOf(text.end()))
        : List.of();
  }

  private Collection<JsonNode> read(JsonParser json) throws IOException {
    Set<JsonNode> values = new LinkedHashSet<>(2);
    read(json, 0, values);
    return values;
  }

  private void read(JsonParser json, int step, Set<JsonNode> values) throws IOException {
    PathStep next = step < inner.size() ? inner.get(step) : null;
    if (json.isExpectedStartArrayToken()) {
      boolean namesItems = next != null && !(next instanceof PathStep.Field);
      for (int item = 0; json.nextToken() != JsonToken.END_ARRAY; item++) {
        if (next == null || !namesItems || next.enters(item)) {
          read(json, namesItems ? step + 1 : step, values);
        } else {
          json.skipChildren();
        }
      }
    } else if (next != null && json.isExpectedStartObjectToken()) {
      for (String name = json.nextFieldName(); name != null; name = json.nextFieldName()) {
        json.nextToken();
        if (next.enters(name)) {
          read(json, step + 1, values);
        } else {
          json.skipChildren();
        }
      }
    } else if (next == null
        && !json.hasToken(JsonToken.VALUE_NULL)
        && values.add(value(json))
        && values.size() > MOST_VALUES) {
      throw new ConfigException(
          "by", "a message has over " + MOST_VALUES + " values there; name one item of its list");
    }
  }

  /** The value at a parser's token, as counts give it. An object is given as its JSON text. */
  public static JsonNode value(JsonParser json) throws IOException {
    if (json.isExpectedStartObjectToken()) {
      ShortText object = new ShortText();
      try (JsonGenerator copy = Json.MAPPER.createGenerator(object)) {
        copy.copyCurrentStructure(json);
      }
      return TextNode.valueOf(object.end());
    } else if (json.currentToken().isBoolean()) {
      return BooleanNode.valueOf(json.getBooleanValue());
    }
    String number = json.currentToken().isNumeric() ? Words.numberIn(json.getText()) : null;
    return number == null
        ? TextNode.valueOf(ShortText.of(json.getText()))
        : DecimalNode.valueOf(new BigDecimal(number));
  }
}
