package io.amqprelay.message.visible;

import com.fasterxml.jackson.core.filter.TokenFilter;
import com.fasterxml.jackson.databind.JsonNode;
import io.amqprelay.message.document.DocumentFields;
import io.amqprelay.message.failure.Failure;
import io.amqprelay.message.json.ConfigException;
import io.amqprelay.message.path.JsonPath;
import io.amqprelay.message.path.MessageFields;
import io.amqprelay.message.path.PathStep;
import io.amqprelay.message.path.TextScanner;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The paths of a stored document that a reader may see. Immutable; those that were written alike
 * are equal.
 */
public final class VisibleFields {
  /**
   * The body, its format, the feeds, and the fields of the listener's {@code document} template.
   */
  public static final VisibleFields DEFAULT = new VisibleFields(null, List.of());

  private static final int MAX_PATHS = 100;
  private static final int MAX_STEPS = 32;

  /** A cursor gives these away anyway. */
  private static final Set<String> ALWAYS = Set.of("_id", "seq", "received");

  private static final Set<String> BY_DEFAULT = Set.of("feed", "format", "body");

  private final @Nullable List<String> written;
  private final PathFilter paths;

  private VisibleFields(@Nullable List<String> written, List<List<PathStep>> paths) {
    this.written = written;
    this.paths = new PathFilter(paths);
  }

  /**
   * These paths in place of the {@link #DEFAULT}.
   *
   * @throws ConfigException starting with {@code key}
   */
  public static VisibleFields parse(List<String> texts, String key) {
    if (texts.size() > MAX_PATHS) {
      throw new ConfigException(key, "has over " + MAX_PATHS + " paths");
    }
    return new VisibleFields(List.copyOf(texts), texts.stream().map(it -> steps(it, key)).toList());
  }

  private static List<PathStep> steps(String text, String key) {
    if (text.replaceAll("(?s)\\\\.", "").matches("(?s).*[*,].*")) {
      throw new ConfigException(
          key, "give each path as a string of its own, with no wildcard but [any]");
    }
    JsonPath path = JsonPath.parse(new TextScanner(text, key), "");
    List<PathStep> steps = path.steps();
    String property = MessageFields.unknownProperty(path);
    if (property != null) {
      throw new ConfigException(key, MessageFields.noProperty(property));
    } else if (steps.size() > MAX_STEPS) {
      throw new ConfigException(key, "has a path of more than " + MAX_STEPS + " steps");
    } else if (!(steps.get(0) instanceof PathStep.Field)) {
      throw new ConfigException(key, "a path starts with a field of the document, such as body");
    } else if (!steps.stream()
        .allMatch(it -> it instanceof PathStep.Field || it == PathStep.Items.ANY)) {
      throw new ConfigException(key, "a path goes into a list only by [any]");
    }
    return steps;
  }

  /** The paths as they were written; null for the {@link #DEFAULT}. */
  public @Nullable List<String> written() {
    return written;
  }

  /** Whether all of the value is visible that these names lead to from a document's top. */
  public boolean showsWhole(String field, String... inner) {
    TokenFilter filter = filterOf(field);
    for (String name : inner) {
      filter = filter == null ? null : filter.includeProperty(name);
    }
    return TokenFilter.INCLUDE_ALL.equals(filter);
  }

  /** Whether any part of a document's field is visible. */
  public boolean showsAnyOf(String field) {
    return filterOf(field) != null;
  }

  /** What is visible of a document's field; null if nothing. */
  public @Nullable JsonNode of(String field, JsonNode value) {
    return PathFilter.apply(filterOf(field), value);
  }

  private @Nullable TokenFilter filterOf(String field) {
    if (ALWAYS.contains(field)) {
      return TokenFilter.INCLUDE_ALL;
    } else if (written != null) {
      return paths.includeProperty(field);
    }
    return BY_DEFAULT.contains(field)
            || !(field.startsWith("_")
                || DocumentFields.OWN.contains(field)
                || field.equals(Failure.FIELD))
        ? TokenFilter.INCLUDE_ALL
        : null;
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof VisibleFields that && Objects.equals(written, that.written);
  }

  @Override
  public int hashCode() {
    return Objects.hashCode(written);
  }
}
