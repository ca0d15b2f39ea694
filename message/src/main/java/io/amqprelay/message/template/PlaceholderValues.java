package io.amqprelay.message.template;

import com.fasterxml.jackson.core.JsonParseException;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import io.amqprelay.message.json.Json;
import io.amqprelay.message.path.JsonPath;
import io.amqprelay.message.path.PathStep;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** The values of the placeholders in one message, all found in one pass over its JSON. */
final class PlaceholderValues {
  private final Map<JsonPath, JsonSlice> found = new HashMap<>();

  @Nullable JsonSlice at(JsonPath path) {
    return found.get(path);
  }

  /**
   * Looks for the paths in UTF-8 JSON that has no byte order mark.
   *
   * @param depth how many steps of each path have been taken to come to {@code json}
   */
  void find(Collection<JsonPath> paths, int depth, byte[] json) throws IOException {
    try (JsonParser parser = Json.BODIES.createParser(json)) {
      if (parser.nextToken() == null) {
        throw new JsonParseException(parser, "it is empty");
      }
      read(paths, depth, parser, json);
      if (parser.nextToken() != null) {
        throw new JsonParseException(parser, "there is more after the first value");
      }
    }
  }

  private void read(Collection<JsonPath> paths, int depth, JsonParser value, byte[] json)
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
    for (JsonPath path : paths) {
      if (path.steps().size() == depth) {
        value.finishToken();
        found.put(path, new JsonSlice(json, start, (int) value.currentLocation().getByteOffset()));
      }
    }
  }

  private void member(
      Collection<JsonPath> paths,
      int depth,
      Predicate<PathStep> enters,
      JsonParser member,
      byte[] json)
      throws IOException {
    List<JsonPath> entering = new ArrayList<>();
    for (JsonPath path : paths) {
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
