package io.amqprelay.config.template;

import com.fasterxml.jackson.core.JsonParseException;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import io.amqprelay.config.Json;
import io.amqprelay.config.path.Path;
import io.amqprelay.config.path.Step;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** What some paths lead to in one message. Each JSON text is read once, whatever their number. */
final class Values {
  private final Map<Path, Value> found = new HashMap<>();

  @Nullable Value at(Path path) {
    return found.get(path);
  }

  /**
   * Looks for the paths in UTF-8 JSON that has no byte order mark.
   *
   * @param depth how many steps of each path have been taken to come to {@code json}
   */
  void find(Collection<Path> paths, int depth, byte[] json) throws IOException {
    try (JsonParser parser = Json.MAPPER.getFactory().createParser(json)) {
      if (parser.nextToken() == null) {
        throw new JsonParseException(parser, "it is empty");
      }
      read(paths, depth, parser, json);
      if (parser.nextToken() != null) {
        throw new JsonParseException(parser, "there is more after the first value");
      }
    }
  }

  private void read(Collection<Path> paths, int depth, JsonParser value, byte[] json)
      throws IOException {
    int start = (int) value.currentTokenLocation().getByteOffset();
    if (value.isExpectedStartObjectToken()) {
      while (value.nextToken() == JsonToken.FIELD_NAME) {
        String name = value.currentName();
        value.nextToken();
        member(paths, depth, step -> step.enters(name), value, json);
      }
    } else if (value.isExpectedStartArrayToken()) {
      for (int count = 0; value.nextToken() != JsonToken.END_ARRAY; count++) {
        int index = count;
        member(paths, depth, step -> step.enters(index), value, json);
      }
    }
    for (Path path : paths) {
      if (path.steps().size() == depth) {
        value.finishToken();
        found.put(path, new Value(json, start, (int) value.currentLocation().getByteOffset()));
      }
    }
  }

  private void member(
      Collection<Path> paths, int depth, Predicate<Step> enters, JsonParser member, byte[] json)
      throws IOException {
    List<Path> entering = new ArrayList<>();
    for (Path path : paths) {
      if (depth < path.steps().size() && enters.test(path.steps().get(depth))) {
        // A later item or a repeated key overrules the earlier, even if it lacks the value.
        found.remove(path);
        entering.add(path);
      }
    }
    if (entering.isEmpty()) {
      member.skipChildren();
    } else {
      read(entering, depth + 1, member, json);
    }
  }
}
