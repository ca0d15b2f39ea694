package io.amqprelay.message.visible;

import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.filter.FilteringGeneratorDelegate;
import com.fasterxml.jackson.core.filter.TokenFilter;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.util.RawValue;
import io.amqprelay.message.json.Json;
import io.amqprelay.message.path.PathStep;
import java.io.IOException;
import java.io.StringWriter;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Lets through the values that some paths lead to, and the objects and lists around them. */
final class PathFilter extends TokenFilter {
  private final List<List<PathStep>> paths;

  /** Each path has at least one step. */
  PathFilter(List<List<PathStep>> paths) {
    this.paths = paths;
  }

  /** What the filter leaves of a value; null if nothing. A null filter leaves nothing. */
  static @Nullable JsonNode apply(@Nullable TokenFilter filter, JsonNode value) {
    if (filter == null || filter.equals(INCLUDE_ALL)) {
      return filter == null ? null : value;
    }
    StringWriter text = new StringWriter();
    try {
      try (JsonParser whole = Json.MAPPER.createParser(Json.bytes(value));
          JsonGenerator part =
              new FilteringGeneratorDelegate(
                  Json.MAPPER.createGenerator(text),
                  filter,
                  Inclusion.INCLUDE_ALL_AND_PATH,
                  true)) {
        whole.nextToken();
        part.copyCurrentStructure(whole);
      }
      if (text.getBuffer().isEmpty()) {
        return null;
      }
      // A query holds a field with very many values as JSON text, since its tree would be huge.
      return value.isPojo()
          ? JsonNodeFactory.instance.rawValueNode(new RawValue(text.toString()))
          : Json.MAPPER.readTree(text.toString());
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  @Override
  public @Nullable TokenFilter includeProperty(String name) {
    return inside(step -> step.enters(name));
  }

  @Override
  public @Nullable TokenFilter includeElement(int index) {
    return inside(step -> step.enters(index));
  }

  private @Nullable TokenFilter inside(Predicate<PathStep> enters) {
    List<List<PathStep>> rest =
        paths.stream()
            .filter(path -> enters.test(path.get(0)))
            .map(path -> path.subList(1, path.size()))
            .toList();
    if (rest.isEmpty()) {
      return null;
    }
    return rest.contains(List.of()) ? INCLUDE_ALL : new PathFilter(rest);
  }

  /** A path that goes on past a scalar leads to nothing. */
  @Override
  protected boolean _includeScalar() {
    return false;
  }
}
