package io.amqprelay.message.spelling;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.amqprelay.message.json.Json;
import io.amqprelay.message.json.StrictText;
import java.util.List;
import java.util.Random;
import java.util.function.IntFunction;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class JsonSpellingTest {
  private static final List<String> SCALARS =
      List.of(
          "0",
          "-0",
          "-0.0",
          "1.0",
          "19.90",
          "19.9",
          "1e3",
          "1E+2",
          "1e-07",
          "0.000001",
          "0.0000001",
          "1e21",
          "100000000000000000000.0",
          "123456789012345678901234567890",
          "true",
          "null",
          "\"\"",
          "\"a b\"",
          "\"é😀\"",
          "\"\\u00e9\\ud83d\\ude00\"",
          "\"\\u00E9\"",
          "\"\\/\\\"\\\\\\n\\u0000\\u001F\"",
          "\"\u007f\"",
          "\"{[,:\"");
  private static final List<String> SPACES = List.of("", "", "", " ", " ", "\n  ", "\r\n\t");

  /** The value goes through a tree, which spells it its own way, as CouchDB does. */
  private static String respelled(String json) {
    return Json.read(StrictText.withoutByteOrderMark(json).getBytes(UTF_8)).toString();
  }

  @Test
  void anySpellingComesBackFromTheValueAndItsNote() {
    for (int seed = 0; seed < 5_000; seed++) {
      Random random = new Random(seed * 0x9E3779B97F4A7C15L);
      String json = (seed % 9 == 0 ? "\ufeff" : "") + value(random, 0);

      assertThat(JsonSpelling.restore(respelled(json), JsonSpelling.noteOf(json))).isEqualTo(json);
    }
  }

  private static String value(Random random, int depth) {
    Supplier<String> space = () -> SPACES.get(random.nextInt(SPACES.size()));
    int kind = random.nextInt(depth < 4 ? 4 : 2);
    String members =
        kind < 2
            ? ""
            : IntStream.range(0, random.nextInt(4))
                    .mapToObj(
                        n ->
                            (kind == 2 ? "" : space.get() + "\"k" + n + "\"" + space.get() + ":")
                                + value(random, depth + 1))
                    .collect(Collectors.joining(","))
                + space.get();
    return space.get()
        + (kind < 2
            ? SCALARS.get(random.nextInt(SCALARS.size()))
            : kind == 2 ? "[" + members + "]" : "{" + members + "}")
        + space.get();
  }

  @Test
  void compactJsonNeedsNoNoteAndPythonsOnlyAHead() {
    assertThat(
            JsonSpelling.noteOf("{\"a\":[1,2.5,-3,1.0,1e+21,1.5e-7,\"é\\n\\\"\"],\"b\":{}}")
                .isMissingNode())
        .isTrue();
    assertThat(JsonSpelling.noteOf("{\"a\": [1, 2.5, \"Zo\\u00eb\"], \"b\": {}}").textValue())
        .matches("py:.{6}");
  }

  @Test
  void anIndentedTextNotesEachLevelOnceHoweverLongItIs() {
    IntFunction<Integer> noteSize =
        items ->
            JsonSpelling.noteOf(
                    Json.read(
                            ("[" + "{\"a\":1,\"b\":[2,3]},".repeat(items) + "{}]").getBytes(UTF_8))
                        .toPrettyString())
                .size();

    assertThat(noteSize.apply(500)).isEqualTo(noteSize.apply(5));
  }

  /** Documents hold these, so they must be read in this way for good. */
  @Test
  void storedNotesKeepTheirMeaning() {
    String note = "[\"py:YMIkVA\",7,\"19.90\",4,false]";

    assertThat(JsonSpelling.noteOf("{\"total\": 19.90, \"é\": 1}")).hasToString(note);
    assertThat(JsonSpelling.restore("{\"total\":19.9,\"é\":1}", Json.read(note.getBytes(UTF_8))))
        .isEqualTo("{\"total\": 19.90, \"é\": 1}");
  }

  @Test
  void aNoteDoesNotHideAnEditOfTheValue() {
    assertThat(JsonSpelling.restore("{\"total\":25}", JsonSpelling.noteOf("{\"total\": 19.90}")))
        .isNull();
  }
}
