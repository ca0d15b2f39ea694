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
    return SpecFile.parse("-", text.getBytes(UTF_8)).listeners();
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
      assertThat(SpecFile.parse("-", windows.getBytes(UTF_16LE)).listeners())
          .isEqualTo(parse(JSON));
    }
  }

  @Test
  void readsEveryDocumentOfAYamlFile() {
    assertThat(parse("---\nid: a\n---\n- id: b\n---\n"))
        .isEqualTo(SpecFile.parse("flow.yml", "[{id: a}, {id: b}]".getBytes(UTF_8)).listeners());
  }

  @Test
  void anAliasOfAScalarIsItsValue() {
    assertThat(parse("id: &name posts\nqueue: *name\n").specs().get(0).queueName())
        .isEqualTo("posts");
  }

  @Test
  void aMergeKeyCopiesTheKeysThatAMappingDoesNotSet() {
    String first = "- id: a\n  command: &base {body: raw}\n- id: b\n  command:\n    <<: *base\n";

    assertThat(parse(first + "    db: other\n").specs().get(1))
        .isEqualTo(parse("id: b\ncommand: {body: raw, db: other}").specs().get(0));
    assertThat(parse(first + "    body: none\n").specs().get(1))
        .isEqualTo(parse("id: b\ncommand: {body: none}").specs().get(0));
    assertThatThrownBy(() -> parse(first + "    db: one\n    db: two\n"))
        .hasMessageContainingAll("line 7", "'db'");
  }

  @Test
  void anAliasInsideAnAnchoredNodeIsThereEachTimeThatNodeIsUsed() {
    var yaml =
        """
        - {id: a, command: {drop: [&card body.card]}}
        - {id: b, command: &safe {drop: &pii [*card, body.ssn]}}
        - {id: c, command: {drop: *pii}}
        - {id: d, command: {<<: *safe}}
        - {id: e, command: *safe}
        """;

    assertThat(parse(yaml).specs().subList(1, 5))
        .allSatisfy(
            spec ->
                assertThat(spec.toJson().at("/command/drop"))
                    .hasToString("[\"body.card\",\"body.ssn\"]"));
  }

  @Test
  void anAnchorServesAnyNumberOfSpecsButCannotFillTheHeap() {
    var many = new StringBuilder("- {id: first, command: &c {body: raw}}\n");
    var doubling = new StringBuilder("a0: &a0 [x, x]\n");
    for (int n = 1; n < 100; n++) {
      many.append("- {id: l%d, command: *c}\n".formatted(n));
      doubling.append("a%d: &a%1$d [*a%d, *a%2$d]\n".formatted(n, n - 1));
    }

    assertThat(parse(many.toString()).specs()).hasSize(100);
    assertThatThrownBy(() -> parse(doubling.toString())).hasMessageContaining("too large");
  }

  @Test
  void plainValuesAreReadAsTheirWritersMeanThem() {
    var yaml = "[1_000, 0x1f, -3, 1.5, 1e3, True, off, 12:30, 1.2.3, '7', !!str 8, ~, '']";

    assertThat(YamlDocuments.read(yaml.getBytes(UTF_8)).get(0))
        .hasToString(
            "[1000,31,-3,1.5,1000.0,true,'off','12:30','1.2.3','7','8',null,'']"
                .replace('\'', '"'));
  }

  @Test
  void anIdChoosesOneOfAWholeConfig() {
    byte[] whole = "feed-view: lazy\nlisten: [{id: a}, {id: b}]".getBytes(UTF_8);

    assertThat(SpecFile.parseOne("-", whole, "b")).isEqualTo(parse("id: b").specs().get(0));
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
      queue: &self [*self]                           | contains itself
      retention: {}~listeners: []                    | listen: a whole config needs
      listen:                                        | for no listeners, write []
      listen: [{id: a, bindnig: x}]                  | listen[0].bindnig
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
