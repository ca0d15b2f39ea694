package io.amqprelay.commands.cli;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.amqprelay.config.ListenSpec;
import io.amqprelay.config.SpecList;
import io.amqprelay.config.WholeConfig;
import io.amqprelay.message.json.ConfigException;
import io.amqprelay.message.json.Json;
import java.util.List;
import java.util.function.UnaryOperator;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** A file of listen specs, or of a whole config, in JSON or YAML. */
final class SpecFile {
  private static final int MAX_BYTES = 2 << 20;

  /** A bracket, after any spaces, byte order mark and zero bytes of UTF-16. */
  private static final Pattern JSON_START =
      Pattern.compile("[\\s\\x00\\xef\\xbb\\xbf\\xfe\\xff]*+[\\[{]");

  private SpecFile() {}

  /** What a file holds; {@code whole} is null unless the listeners are those of a whole config. */
  record Content(SpecList listeners, @Nullable WholeConfig whole) {
    /** This content with each spec replaced by what the function makes of it. */
    Content withEach(UnaryOperator<ListenSpec> change) {
      SpecList changed = new SpecList(listeners.specs().stream().map(change).toList());
      return new Content(changed, whole == null ? null : new WholeConfig(whole.json(), changed));
    }
  }

  static Content read(String file) {
    return parse(file, InputFile.read(file, "FILE", MAX_BYTES));
  }

  static Content parse(String name, byte[] bytes) {
    List<JsonNode> documents = documents(name, bytes);
    WholeConfig whole = WholeConfig.in(documents);
    return new Content(whole == null ? SpecList.read(documents) : whole.listeners(), whole);
  }

  static ListenSpec readOne(String file, @Nullable String id) {
    return parseOne(file, InputFile.read(file, "--json", MAX_BYTES), id);
  }

  /** The id names a file's lone spec, and chooses one of a list. */
  static ListenSpec parseOne(String name, byte[] bytes, @Nullable String id) {
    List<JsonNode> documents = documents(name, bytes);
    JsonNode first = documents.get(0);
    if (documents.size() == 1
        && first.isObject()
        && !first.has("listeners")
        && WholeConfig.in(documents) == null) {
      JsonNode spec = SpecList.specIn(first);
      return ListenSpec.read(
          id != null && spec instanceof ObjectNode object ? object.put("id", id) : spec, "");
    }
    List<ListenSpec> specs = parse(name, bytes).listeners().specs();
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
    List<JsonNode> documents = json ? List.of(Json.readCommand(bytes)) : YamlDocuments.read(bytes);
    if (documents.isEmpty()) {
      throw new ConfigException("the file is empty; for no listeners, write []");
    }
    return documents;
  }
}
