package io.amqprelay.commands.cli;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_16LE;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.amqprelay.config.SpecList;
import io.amqprelay.message.json.ConfigException;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SpecFileTest {
  private static final String JSON =
      """
      [{"id": "josé", "binding": {"exchange": "e", "arguments": {"country": "NO", "n": 5}}},
      \t{"id": "b", "binding": {"exchange": "e", "arguments": {"country": "NO", "n": 5}},
        "command": {"filter": {"date_end": "2026-12-25"}}}]
      """;
  private static final String YAML =
      """
      # Two listeners.
      - id: josé
        binding: &norway
          exchange: &name e
          arguments: {country: NO, n: 5}
      - id: b
        binding: *norway
        command:
          filter:
            date_end: 2026-12-25
      """;

  private static SpecList parse(String text) {
    return SpecFile.parse("-", text.getBytes(UTF_8));
  }

  @Test
  void anIdChoosesOneOfAListAndNamesALoneSpec() {
    byte[] list = YAML.getBytes(UTF_8);

    assertThat(SpecFile.parseOne("-", list, "b")).isEqualTo(parse(JSON).specs().get(1));
    assertThat(SpecFile.parseOne("-", "id: a".getBytes(UTF_8), "b").id()).isEqualTo("b");
    assertThat(SpecFile.parseOne("-", "- id: a".getBytes(UTF_8), null).id()).isEqualTo("a");
    assertThatThrownBy(() -> SpecFile.parseOne("-", list, null)).hasMessageContaining("[josé, b]");
    assertThatThrownBy(() -> SpecFile.parseOne("-", list, "c")).hasMessageContaining("[josé, b]");
  }

  @Test
  void jsonAndYamlMeanTheSameHoweverTheyAreSaved() {
    for (String text : List.of(JSON, YAML)) {
      String windows = "\ufeff" + text.replace("\n", "\r\n");

      assertThat(parse(text).specs()).hasSize(2).isEqualTo(parse(JSON).specs());
      assertThat(parse(windows)).isEqualTo(parse(JSON));
      assertThat(SpecFile.parse("-", windows.getBytes(UTF_16LE))).isEqualTo(parse(JSON));
    }
  }

  @Test
  void readsEveryDocumentOfAYamlFile() {
    assertThat(parse("---\nid: a\n---\n- id: b\n---\n"))
        .isEqualTo(SpecFile.parse("flow.yml", "[{id: a}, {id: b}]".getBytes(UTF_8)));
  }

  @Test
  void anAliasOfAScalarIsItsValue() {
    assertThat(parse("id: &name posts\nqueue: *name\n").specs().get(0).queueName())
        .isEqualTo("posts");
  }

  @Test
  void aMergeKeyCopiesKeysAndOverridesNone() {
    String first = "- id: a\n  command: &base {body: raw}\n- id: b\n  command:\n    <<: *base\n";

    assertThat(parse(first + "    db: other\n").specs().get(1))
        .isEqualTo(parse("id: b\ncommand: {body: raw, db: other}").specs().get(0));
    assertThatThrownBy(() -> parse(first + "    body: none\n"))
        .hasMessageContainingAll("line 6", "'body'", "<<");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
      `# nothing~`                                   | the file is empty
      id: a~id: b                                    | Duplicate field 'id'
      id: a~ queue: b                                | not valid YAML at line 2
      id: *nowhere                                   | not valid YAML
      binding:~  exchange: e~  routing-key: #.paid   | needs quotes
      id: a~command:~  where: !has(body.test)        | line 3: in YAML a value that starts with !
      id: a~command:~  where: ! body.test            | line 3: in YAML a value that starts with !
      binding: {exchange: e, arguments: {zip: 0123}} | put 0123 in quotes
      id: a~queue:\u00a0q                            | line 2: has a no-break space
      id: a~command:~\u00a0 db: b                    | line 3: has a no-break space
      {}                                             | a spec is empty
      listeners:                                     | listeners
      [{"id": "a"} {"id": "b"}]                      | not valid JSON at line 1
      """)
  void refusesWithTheCause(String lines, String message) {
    assertThatThrownBy(() -> parse(lines.replace('~', '\n')))
        .isInstanceOf(ConfigException.class)
        .hasMessageContaining(message);
  }

  @Test
  void aFileThatIsNamedJsonIsNeverTakenForYaml() {
    assertThatThrownBy(() -> SpecFile.parse("a.JSON", ("// Ours.\n" + JSON).getBytes(UTF_8)))
        .hasMessageContainingAll("not valid JSON at line 1", "comment");
  }

  @Test
  void refusesAnotherEncoding() {
    assertThatThrownBy(() -> SpecFile.parse("-", YAML.getBytes(ISO_8859_1)))
        .hasMessageContaining("UTF-8");
  }
}
