package io.amqprelay.config;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.amqprelay.message.json.Json;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;

/** JSON for tests, and ways to spoil it. */
final class Samples {
  /** Has every key. */
  static final String SPEC =
      """
      {'id': 'posts',
       'queue': {'queue': 'q', 'durable': true, 'auto-delete': false, 'exclusive': false,
                 'passive': false, 'no-wait': true, 'arguments': {'x-max-length': 5000000000}},
       'exchange': [{'exchange': 'e', 'type': 'direct', 'internal': false, 'auto-delete': true}],
       'binding': [{'exchange': 'e', 'routing-key': 'k', 'arguments': {'a_b': [1.5, null, {}]}}],
       'command': {'db': 'other', 'feed': ['u.${body.to}'], 'body': 'raw', 'dedupe': false,
                   'filter': {'data': 'a=1', 'date-end': '2026-12-25'}, 'document': {'a_b': '${seq}'}}}
      """;

  private static final JsonNode ODD_VALUES =
      json(
          """
          [null, true, 0, -1, 1.5, 1e999, 99999999999999999999, '', ' ', 'x', 'amqp-relay:x', '${',
           '{', '\\ud83d', '\\u0000', '%s', [], [[]], [null], ['x', 1], {}, {'x': 1}, {'name': 'x'}]
          """
              .formatted("é".repeat(128)));

  private Samples() {}

  /** With single quotes for double ones. */
  static JsonNode json(String text) {
    return Json.readCommand(text.replace('\'', '"').getBytes(UTF_8));
  }

  static ListenSpec spec(String text) {
    return ListenSpec.read(json(text), "");
  }

  /** A copy in which a few values, at any depth, are gone or have become something else. */
  static JsonNode spoiled(JsonNode good, Random random) {
    JsonNode copy = good.deepCopy();
    for (int n = random.nextInt(3); n >= 0; n--) {
      List<JsonNode> containers = new ArrayList<>();
      collect(copy, containers);
      JsonNode container = containers.get(random.nextInt(containers.size()));
      JsonNode odd = ODD_VALUES.get(random.nextInt(ODD_VALUES.size())).deepCopy();
      int index = random.nextInt(container.size() + 1);
      if (container instanceof ObjectNode object) {
        String key =
            object.propertyStream().skip(index).map(it -> it.getKey()).findFirst().orElse("name");
        object.set(key, odd);
      } else {
        ((ArrayNode) container).insert(index, odd);
      }
    }
    return copy;
  }

  private static void collect(JsonNode json, List<JsonNode> containers) {
    if (json.isContainerNode()) {
      containers.add(json);
      json.forEach(inner -> collect(inner, containers));
    }
  }
}
