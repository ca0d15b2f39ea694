package io.amqprelay.commands.cli;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.fasterxml.jackson.dataformat.yaml.YAMLAnchorReplayingFactory;
import com.fasterxml.jackson.dataformat.yaml.YAMLFactory;
import com.fasterxml.jackson.dataformat.yaml.YAMLParser;
import io.amqprelay.config.ListenSpec;
import io.amqprelay.config.SpecList;
import io.amqprelay.message.json.ConfigException;
import io.amqprelay.message.json.Json;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.LineNumberReader;
import java.io.Reader;
import java.nio.charset.CharacterCodingException;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.yaml.snakeyaml.Yaml;
import org.yaml.snakeyaml.error.MarkedYAMLException;
import org.yaml.snakeyaml.error.YAMLException;
import org.yaml.snakeyaml.events.Event;
import org.yaml.snakeyaml.events.ScalarEvent;
import org.yaml.snakeyaml.nodes.Tag;
import org.yaml.snakeyaml.reader.UnicodeReader;

/** A file of listen specs, in JSON or YAML. */
final class SpecFile {
  private static final int MAX_BYTES = 2 << 20;

  /** A bracket, after any spaces, byte order mark and zero bytes of UTF-16. */
  private static final Pattern JSON_START =
      Pattern.compile("[\\s\\x00\\xef\\xbb\\xbf\\xfe\\xff]*+[\\[{]");

  /** In a line's indentation, or straight after its key. */
  private static final Pattern NO_BREAK_SPACE = Pattern.compile("[ -]*+(?:[\\w-]++: *+)?\u00a0");

  private SpecFile() {}

  static SpecList read(String file) {
    return parse(file, InputFile.read(file, "FILE", MAX_BYTES));
  }

  static SpecList parse(String name, byte[] bytes) {
    return SpecList.read(documents(name, bytes));
  }

  static ListenSpec readOne(String file, @Nullable String id) {
    return parseOne(file, InputFile.read(file, "--json", MAX_BYTES), id);
  }

  /** The id names a file's lone spec, and chooses one of a list. */
  static ListenSpec parseOne(String name, byte[] bytes, @Nullable String id) {
    List<JsonNode> documents = documents(name, bytes);
    JsonNode first = documents.get(0);
    if (documents.size() == 1 && first.isObject() && !first.has("listeners")) {
      JsonNode spec = SpecList.specIn(first);
      return ListenSpec.read(
          id != null && spec instanceof ObjectNode object ? object.put("id", id) : spec, "");
    }
    List<ListenSpec> specs = SpecList.read(documents).specs();
    List<ListenSpec> chosen =
        specs.stream().filter(spec -> id == null || spec.id().equals(id)).toList();
    if (chosen.size() != 1) {
      throw new ConfigException(
          "--json",
          "the file has the listeners %s; give the ID of one, or use apply for all"
              .formatted(specs.stream().map(ListenSpec::id).toList()));
    }
    return chosen.get(0);
  }

  /** Where the file's name does not tell the format, what starts with a bracket is JSON. */
  private static List<JsonNode> documents(String name, byte[] bytes) {
    boolean json =
        name.matches("(?is).*\\.json")
            || (!name.matches("(?is).*\\.ya?ml")
                && JSON_START.matcher(new String(bytes, ISO_8859_1)).lookingAt());
    List<JsonNode> documents = json ? List.of(Json.readCommand(bytes)) : yaml(bytes);
    if (documents.isEmpty()) {
      throw new ConfigException("the file is empty; for no listeners, write []");
    }
    return documents;
  }

  private static List<JsonNode> yaml(byte[] bytes) {
    // The plain factory would read an alias as its own name, and the country NO as false.
    YAMLFactory factory = new YAMLAnchorReplayingFactory();
    factory.enable(YAMLParser.Feature.PARSE_BOOLEAN_LIKE_WORDS_AS_STRINGS);
    factory.enable(JsonParser.Feature.STRICT_DUPLICATE_DETECTION);
    List<JsonNode> documents = new ArrayList<>();
    try (JsonParser parser = factory.createParser(text(bytes))) {
      refuseNoBreakSpace(bytes);
      for (Event event : new Yaml().parse(text(bytes))) {
        if (event instanceof ScalarEvent scalar) {
          refuseMisread(scalar);
        }
      }
      while (parser.nextToken() != null) {
        JsonNode document = Json.MAPPER.readTree(parser);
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
    if (failure instanceof JsonProcessingException json) {
      String problem = json.getOriginalMessage();
      String hint = problem.startsWith("Duplicate") ? "; a key that << brings in counts too" : "";
      return Json.position(json.getLocation()) + ": " + problem + hint;
    }
    return ": " + failure.getMessage();
  }
}
