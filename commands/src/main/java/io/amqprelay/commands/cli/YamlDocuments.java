package io.amqprelay.commands.cli;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.BigIntegerNode;
import com.fasterxml.jackson.databind.node.BooleanNode;
import com.fasterxml.jackson.databind.node.DoubleNode;
import com.fasterxml.jackson.databind.node.NullNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.fasterxml.jackson.databind.node.TextNode;
import io.amqprelay.message.json.ConfigException;
import io.amqprelay.message.json.Json;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.LineNumberReader;
import java.io.Reader;
import java.math.BigInteger;
import java.nio.charset.CharacterCodingException;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.yaml.snakeyaml.LoaderOptions;
import org.yaml.snakeyaml.Yaml;
import org.yaml.snakeyaml.error.MarkedYAMLException;
import org.yaml.snakeyaml.error.YAMLException;
import org.yaml.snakeyaml.events.Event;
import org.yaml.snakeyaml.events.ScalarEvent;
import org.yaml.snakeyaml.nodes.MappingNode;
import org.yaml.snakeyaml.nodes.Node;
import org.yaml.snakeyaml.nodes.NodeTuple;
import org.yaml.snakeyaml.nodes.ScalarNode;
import org.yaml.snakeyaml.nodes.SequenceNode;
import org.yaml.snakeyaml.nodes.Tag;
import org.yaml.snakeyaml.reader.UnicodeReader;

/** Reads a YAML file as JSON values. SnakeYAML resolves its aliases and merge keys. */
final class YamlDocuments {
  /** Aliases of aliases multiply, so a small file can stand for more than the heap holds. */
  private static final int MOST_CHARACTERS = 8 << 20;

  /** What each value counts towards that limit, beside its text. */
  private static final int VALUE_CHARACTERS = 8;

  /** In a line's indentation, or straight after its key. */
  private static final Pattern NO_BREAK_SPACE = Pattern.compile("[ -]*+(?:[\\w-]++: *+)?\u00a0");

  private long characters;

  private YamlDocuments() {}

  /** The documents that are not empty. */
  static List<JsonNode> read(byte[] bytes) {
    LoaderOptions options = new LoaderOptions();
    options.setMergeOnCompose(true);
    options.setMaxAliasesForCollections(Integer.MAX_VALUE);
    YamlDocuments reader = new YamlDocuments();
    List<JsonNode> documents = new ArrayList<>();
    try {
      refuseNoBreakSpace(bytes);
      for (Event event : new Yaml().parse(text(bytes))) {
        if (event instanceof ScalarEvent scalar) {
          refuseMisread(scalar);
        }
      }
      for (Node node : new Yaml(options).composeAll(text(bytes))) {
        JsonNode document = reader.toJson(node, 0);
        if (!document.isNull()) {
          refuseKeyInComment(document);
          documents.add(Json.readCommand(Json.bytes(document)));
        }
      }
    } catch (IOException | YAMLException e) {
      throw new ConfigException("not valid YAML" + describe(e));
    }
    return documents;
  }

  private JsonNode toJson(Node node, int depth) {
    count(node);
    if (depth > Json.COMMAND_DEPTH) {
      throw error(node, "nests deeper than " + Json.COMMAND_DEPTH + " levels, or contains itself");
    } else if (node instanceof SequenceNode sequence) {
      ArrayNode list = Json.array();
      sequence.getValue().forEach(item -> list.add(toJson(item, depth + 1)));
      return list;
    } else if (node instanceof MappingNode mapping) {
      ObjectNode object = Json.object();
      for (NodeTuple entry : mapping.getValue()) {
        if (!(entry.getKeyNode() instanceof ScalarNode key)) {
          throw error(entry.getKeyNode(), "a key must be text; a value with { or [ needs quotes");
        }
        count(key);
        if (object.replace(key.getValue(), toJson(entry.getValueNode(), depth + 1)) != null) {
          throw error(key, "Duplicate field '" + key.getValue() + "'");
        }
      }
      return object;
    }
    return scalar((ScalarNode) node);
  }

  private void count(Node node) {
    characters +=
        VALUE_CHARACTERS + (node instanceof ScalarNode scalar ? scalar.getValue().length() : 0);
    if (characters > MOST_CHARACTERS) {
      throw error(node, "with its aliases written out, the file is too large");
    }
  }

  /** The country NO, a date and a time such as 12:30 stay text, unlike in YAML 1.1. */
  private static JsonNode scalar(ScalarNode node) {
    String text = node.getValue();
    String digits = text.replace("_", "");
    Tag tag = node.getTag();
    if (tag.equals(Tag.NULL)) {
      return NullNode.getInstance();
    } else if (tag.equals(Tag.BOOL) && text.matches("(?i)true|false")) {
      return BooleanNode.valueOf(Boolean.parseBoolean(text));
    } else if (tag.equals(Tag.INT) && digits.matches("[-+]?([0-9]+|0x\\p{XDigit}+|0b[01]+)")) {
      int radix = digits.contains("0x") ? 16 : digits.contains("0b") ? 2 : 10;
      return BigIntegerNode.valueOf(new BigInteger(digits.replaceFirst("0[xb]", ""), radix));
    } else if (tag.equals(Tag.FLOAT) && digits.matches("[-+]?\\.?[0-9][0-9.eE+-]*")) {
      return DoubleNode.valueOf(Double.parseDouble(digits));
    }
    return TextNode.valueOf(text);
  }

  private static ConfigException error(Node node, String problem) {
    return new ConfigException("line " + (node.getStartMark().getLine() + 1), problem);
  }

  private static Reader text(byte[] bytes) {
    return new UnicodeReader(new ByteArrayInputStream(bytes));
  }

  /** Text that is copied from a web page has them, and the parser would blame another line. */
  private static void refuseNoBreakSpace(byte[] bytes) throws IOException {
    LineNumberReader lines = new LineNumberReader(text(bytes));
    for (String line = lines.readLine(); line != null; line = lines.readLine()) {
      if (NO_BREAK_SPACE.matcher(line).lookingAt()) {
        throw new ConfigException(
            "line " + lines.getLineNumber(), "has a no-break space; YAML needs plain spaces");
      }
    }
  }

  /** YAML takes {@code !has(body.test)} for a tag on an empty value, and 01234 for octal. */
  private static void refuseMisread(ScalarEvent scalar) {
    String tag = scalar.getTag();
    String line = "line " + (scalar.getStartMark().getLine() + 1);
    if (tag != null && !tag.equals(Tag.STR.getValue())) {
      throw new ConfigException(line, "in YAML a value that starts with ! needs quotes");
    }
    if (tag == null && scalar.isPlain() && scalar.getValue().matches("[-+]?0[0-9]+")) {
      throw new ConfigException(
          line, "put " + scalar.getValue() + " in quotes, or leave out its leading zeros");
    }
  }

  /** In {@code routing-key: #.paid} the key is a comment, and the default would bind everything. */
  private static void refuseKeyInComment(JsonNode document) {
    if (Stream.of("routing-key", "routing_key", "routingKey")
        .flatMap(key -> document.findValues(key).stream())
        .anyMatch(JsonNode::isNull)) {
      throw new ConfigException(
          "routing-key", "has no value; in YAML a key that starts with # needs quotes");
    }
  }

  private static String describe(Exception failure) {
    for (Throwable cause = failure; cause != null; cause = cause.getCause()) {
      if (cause instanceof CharacterCodingException) {
        return ": save the file as UTF-8";
      }
      if (cause instanceof MarkedYAMLException marked) {
        return " at line %d, column %d: %s"
            .formatted(
                marked.getProblemMark().getLine() + 1,
                marked.getProblemMark().getColumn() + 1,
                marked.getProblem());
      }
    }
    return ": " + failure.getMessage();
  }
}
