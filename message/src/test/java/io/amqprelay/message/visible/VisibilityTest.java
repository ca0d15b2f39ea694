package io.amqprelay.message.visible;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.IntNode;
import com.fasterxml.jackson.databind.node.NullNode;
import com.fasterxml.jackson.databind.util.RawValue;
import io.amqprelay.message.json.Json;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class VisibilityTest {
  private static final String DOCUMENT =
      """
      {'_id': 'a', '_rev': '1-x', '_attachments': {}, 'v': 1, 'feed': ['ada', 'alan', 'maths'],
       'seq': 1, 'received': 'now', 'listener': 'l', 'exchange': 'e', 'routing_key': 'k',
       'properties': {'type': 't', 'headers': {'authorization': 's', 'lang': 'en'}},
       'header_types': {}, 'format': 'json', 'original': '', 'unpacked': true, 'exact_bytes': true,
       'sent_as': {}, 'author': 'ada', 'body': {'text': 'hi', 'items': [{'n': 1, 'cost': 2}, 3]}}""";

  private static final List<String> STEPS = List.of(".a", ".b", "[any]");

  @Test
  void byDefaultOnlyTheBodyTheTemplatesFieldsAndTheOwnFeedsAreLeft() throws IOException {
    var visible = new Visibility(VisibleFields.DEFAULT, Set.of("ada", "maths")).of(json(DOCUMENT));

    assertThat(visible.fieldNames())
        .toIterable()
        .containsExactly("_id", "feed", "seq", "received", "format", "author", "body");
    assertThat(visible.get("feed")).isEqualTo(json("['ada', 'maths']"));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      textBlock =
          """
          feed                       | {'feed': ['ada']}
          feed[any]                  | {'feed': ['ada']}
          author routing_key         | {'author': 'ada', 'routing_key': 'k'}
          properties.headers.lang    | {'properties': {'headers': {'lang': 'en'}}}
          properties.headers.missing | {}
          body.text.more             | {}
          body.items[any].n          | {'body': {'items': [{'n': 1}]}}
          """)
  void pathsReplaceTheDefault(String paths, String expected) throws IOException {
    var fields = VisibleFields.parse(List.of(paths.split(" ")), "fields");

    var visible = new Visibility(fields, Set.of("ada")).of(json(DOCUMENT));

    assertThat(visible.has("_id") && visible.has("seq") && visible.has("received")).isTrue();
    assertThat((JsonNode) visible.without(List.of("_id", "seq", "received")))
        .isEqualTo(json(expected));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          body.*                   | no wildcard
          body,author              | a string of its own
          body.items[0]            | only by [any]
          [any]                    | starts with a field
          properties.correlationId | AMQP has no property
          body.                    | expected a field
          """)
  void aPathThatWouldShowNothingIsRefused(String path, String cause) {
    assertThatThrownBy(() -> VisibleFields.parse(List.of(path), "fields"))
        .hasMessageStartingWith("fields")
        .hasMessageContaining(cause);
  }

  @Test
  void randomPathsLeaveOfATreeOrItsTextJustWhatTheyLeadTo() throws IOException {
    var random = new Random(19);
    for (int round = 0; round < 3_000; round++) {
      var body = randomValue(random, 4);
      var paths = new ArrayList<String>();
      for (int n = random.nextInt(4); n >= 0; n--) {
        var steps = random.ints(1 + random.nextInt(3), 0, STEPS.size()).mapToObj(STEPS::get);
        paths.add(steps.reduce("body", String::concat));
      }
      var visibility = new Visibility(VisibleFields.parse(paths, "fields"), Set.of());
      var asText = Json.object().putRawValue("body", new RawValue(body.toString()));

      for (JsonNode document : List.<JsonNode>of(Json.object().set("body", body), asText)) {
        assertThat(Json.MAPPER.readTree(Json.bytes(visibility.of(document))).get("body"))
            .as("%s of %s", paths, body)
            .isEqualTo(expected(body, "body", paths));
      }
    }
  }

  private static @Nullable JsonNode expected(JsonNode value, String at, List<String> paths) {
    if (paths.contains(at)) {
      return value;
    }
    var object = Json.object();
    var list = Json.array();
    value.forEachEntry(
        (name, inner) -> {
          var part = expected(inner, at + "." + name, paths);
          if (part != null) {
            object.set(name, part);
          }
        });
    for (var item : value.isArray() ? value : Json.array()) {
      var part = expected(item, at + "[any]", paths);
      if (part != null) {
        list.add(part);
      }
    }
    var left = value.isArray() ? list : object;
    return left.isEmpty() ? null : left;
  }

  private static JsonNode randomValue(Random random, int depth) {
    int kind = random.nextInt(depth == 0 ? 2 : 8);
    if (kind < 2) {
      return kind == 0 ? NullNode.getInstance() : IntNode.valueOf(random.nextInt(100));
    }
    var object = Json.object();
    for (var name : List.of("a", "b", "c")) {
      if (random.nextInt(3) > 0) {
        object.set(name, randomValue(random, depth - 1));
      }
    }
    return kind < 6 ? object : Json.array().addAll(object.valueStream().toList());
  }

  private static JsonNode json(String text) throws IOException {
    return Json.MAPPER.readTree(text.replace('\'', '"'));
  }
}
