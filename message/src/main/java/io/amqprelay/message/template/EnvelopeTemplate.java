package io.amqprelay.message.template;

import com.fasterxml.jackson.databind.JsonNode;
import io.amqprelay.message.json.ConfigException;
import io.amqprelay.message.json.Json;
import io.amqprelay.message.path.JsonPath;
import io.amqprelay.message.path.MessageFields;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A template for one text that is needed to read the body, and so cannot look into the body. */
public final class EnvelopeTemplate {
  private final String written;
  private final TextTemplate template;

  private EnvelopeTemplate(String written, TextTemplate template) {
    this.written = written;
    this.template = template;
  }

  /** A mistake is a {@link ConfigException} that starts with {@code key}. */
  public static EnvelopeTemplate parse(String text, String key) {
    TextTemplate template = TextTemplate.parse(text, key);
    for (JsonPath path : template.paths()) {
      String unknown = MessageFields.unknownProperty(path);
      if (unknown != null) {
        throw new ConfigException(key, MessageFields.noProperty(unknown));
      } else if (path.steps().get(0).enters("body")) {
        throw new ConfigException(key, "is needed to read the body, so it cannot come from there");
      }
    }
    return new EnvelopeTemplate(text, template);
  }

  public List<JsonPath> paths() {
    return template.paths();
  }

  /** Null if a placeholder's value is missing from the stored document's fields that are given. */
  public @Nullable String fill(JsonNode envelope) {
    try {
      PlaceholderValues values = new PlaceholderValues();
      values.find(template.paths(), 0, Json.bytes(envelope));
      JsonNode text = new DocumentTemplate.Text(template).fill(values, new SizeLimit(written, 1));
      return text == null ? null : text.asText();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof EnvelopeTemplate that && written.equals(that.written);
  }

  @Override
  public int hashCode() {
    return written.hashCode();
  }

  @Override
  public String toString() {
    return written;
  }
}
