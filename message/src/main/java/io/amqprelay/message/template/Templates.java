package io.amqprelay.message.template;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.amqprelay.message.json.ConfigException;
import io.amqprelay.message.json.Fields;
import io.amqprelay.message.json.Json;
import io.amqprelay.message.path.JsonPath;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A command's {@code feed}, {@code document} and {@code dedupe} templates, compiled. Those written
 * alike are equal.
 */
public final class Templates {
  private static final Set<String> OWN_FIELDS =
      Set.of(
          "v",
          "feed",
          "seq",
          "received",
          "listener",
          "exchange",
          "routing_key",
          "properties",
          "format",
          "body",
          "original",
          "unpacked");

  /**
   * What the templates make of a message.
   *
   * @param feeds empty if no template gave a name
   * @param fields only to be written out: values from the message are in it as JSON text
   * @param dedupeKey the values of the {@code dedupe} template; empty if one is missing
   */
  public record Filled(List<String> feeds, ObjectNode fields, List<String> dedupeKey) {}

  private final ObjectNode written = Json.object();
  private final List<TextTemplate> feed;
  private final DocumentTemplate.Members document;
  private final List<JsonPath> dedupe;
  private final List<JsonPath> intoBody;
  private final List<JsonPath> intoEnvelope;

  /**
   * Reads those keys of a command.
   *
   * @throws ConfigException naming the key and the position of a mistake
   */
  public Templates(Fields command) {
    Set<JsonPath> paths = new HashSet<>();
    feed = command.list("feed", Templates::feed);
    feed.forEach(template -> paths.addAll(template.paths()));
    JsonNode fields = requireNonNullElse(command.value("document"), Json.object());
    checkNames(fields, command.path("document"));
    document = DocumentTemplate.Members.compile(fields, command.path("document"), paths);
    JsonNode key = command.value("dedupe");
    dedupe =
        key == null || key.isBoolean()
            ? List.of()
            : DedupeKey.parse(key.asText(), command.path("dedupe"));
    paths.addAll(dedupe);
    intoBody = paths.stream().filter(path -> path.steps().get(0).enters("body")).toList();
    intoBody.forEach(paths::remove);
    intoEnvelope = List.copyOf(paths);
    if (!feed.isEmpty()) {
      JsonNode given = requireNonNull(command.value("feed"));
      written.set("feed", given.size() == 1 ? given.get(0) : given);
    }
    if (!fields.isEmpty()) {
      written.set("document", fields);
    }
    if (!dedupe.isEmpty()) {
      written.set("dedupe", key);
    }
  }

  private static TextTemplate feed(JsonNode json, String key) {
    if (!json.isTextual()) {
      throw new ConfigException(key, "must be a string");
    }
    return TextTemplate.parse(json.textValue(), key);
  }

  private static void checkNames(JsonNode fields, String key) {
    if (!fields.isObject()) {
      throw new ConfigException(key, "must be a JSON object");
    }
    for (Map.Entry<String, JsonNode> field : fields.properties()) {
      String name = field.getKey();
      if (name.startsWith("_")) {
        throw new ConfigException(
            key + "." + name, "names that start with _ are CouchDB's; choose another");
      }
      if (OWN_FIELDS.contains(name)) {
        throw new ConfigException(
            key + "." + name, "is a field of every stored document; choose another name");
      }
    }
  }

  public boolean hasDedupeKey() {
    return !dedupe.isEmpty();
  }

  /** The paths of all placeholders. */
  public Stream<JsonPath> paths() {
    return Stream.concat(intoBody.stream(), intoEnvelope.stream());
  }

  /** Whether any placeholder looks into the body. */
  public boolean readBody() {
    return !intoBody.isEmpty();
  }

  /**
   * Fills in the templates.
   *
   * @param envelope the stored document's fields other than the body
   * @param body one JSON value in UTF-8 with no byte order mark, or null if there is none
   * @throws TemplateLimitException past 10,000 feeds, 1 MiB of their names, or 4 MiB of values in
   *     the fields
   * @throws IOException if the body is not JSON
   */
  public Filled fill(JsonNode envelope, byte @Nullable [] body) throws IOException {
    PlaceholderValues values = new PlaceholderValues();
    if (!intoEnvelope.isEmpty()) {
      values.find(intoEnvelope, 0, Json.bytes(envelope));
    }
    if (readBody() && body != null) {
      values.find(intoBody, 1, body);
    }
    return new Filled(
        FeedTemplates.of(feed, values),
        document.fill(values, new SizeLimit("the document's extra fields", 4)),
        DedupeKey.of(dedupe, values));
  }

  /** The {@code feed} templates, as written, that give no name for a stored document. */
  public List<String> feedsWithNoName(byte[] document) throws IOException {
    JsonNode texts = written.path("feed");
    List<String> found = new ArrayList<>();
    for (int i = 0; i < feed.size(); i++) {
      PlaceholderValues values = new PlaceholderValues();
      values.find(feed.get(i).paths(), 0, document);
      if (FeedTemplates.of(List.of(feed.get(i)), values).isEmpty()) {
        found.add((texts.isArray() ? texts.get(i) : texts).asText());
      }
    }
    return found;
  }

  /** The keys that were given. */
  public ObjectNode toJson() {
    return written.deepCopy();
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof Templates templates && written.equals(templates.written);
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
