package io.amqprelay.config;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.JsonNode;
import io.amqprelay.message.command.ListenCommand;
import io.amqprelay.message.json.ConfigException;
import io.amqprelay.message.json.Digest;
import io.amqprelay.message.json.Json;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class ListenCommandTest {
  private static JsonNode json(String text) {
    return Json.readCommand(text.getBytes(UTF_8));
  }

  private static ListenSpec spec(String command) {
    return ListenSpec.read(json("{\"queue\":\"q\",\"command\":" + command + "}"), "");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {"null", "{}", "{\"body\":\"auto\",\"dedupe\":true,\"feed\":[],\"filter\":\"\"}"})
  void aCommandOfDefaultsLeavesTheDerivedIdAlone(String command) {
    String canonical = "{\"id\":\"\",\"queue\":{\"queue\":\"q\"}}";
    assertThat(spec(command).id()).isEqualTo("listener-" + new Digest().add(canonical).hex(6));
    assertThat(spec(command).command()).isEqualTo(ListenCommand.NONE);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "{\"db\":\"timelines\"}",
        "{\"feed\":\"u.${body.to}\"}",
        "{\"feed\":[\"a\",\"b\"]}",
        "{\"filter\":{\"data\":\"a=1\",\"date-end\":\"2030-01-01\"}}",
        "{\"document\":{\"a\":[1.5,null,{\"b\":\"${body}\"}]}}",
        "{\"body\":\"none\"}",
        "{\"dedupe\":false}"
      })
  void eachKeySurvivesTheConfigDocumentAndChangesTheDerivedId(String command) {
    var spec = spec(command);
    var saved = ListenSpec.read(json(spec.toJson().toString()), "");
    assertThat(saved).isEqualTo(spec).hasSameHashCodeAs(spec);
    assertThat(spec.command()).isNotEqualTo(ListenCommand.NONE);
    assertThat(spec.id()).isNotEqualTo(spec("{}").id());
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          "x"                               | command: must be a JSON object
          {"feeds":"a"}                     | command.feeds: unknown key
          {"db":"Timelines"}                | command.db: CouchDB cannot name
          {"body":"json"}                   | command.body: must be auto, raw or none
          {"dedupe":"no"}                   | command.dedupe: must be true or false
          {"filter":"a>b"}                  | command.filter: at position 3, expected a number
          {"feed":["a",1]}                  | command.feed[1]: must be a string
          {"feed":"u.${body.to"}            | command.feed: at position 12, expected }
          {"feed":"u.${}"}                  | command.feed: at position 5, expected a field's name
          {"feed":"u.${to}"}                | command.feed: at position 5, a path must start with
          {"feed":"${body[any]}"}           | command.feed: at position 3, [any] is for filters
          {"document":[]}                   | command.document: must be a JSON object
          {"document":{"_id":"x"}}          | command.document._id: names that start with _
          {"document":{"seq":1}}            | command.document.seq: is a field of every
          {"document":{"a":[{"b":"${"}]}}   | command.document.a[0].b: at position 3
          {"document":{"a":1e999}}          | command.document.a: is a larger number
          {"document":{"a":"\\ud83d"}}      | command.document.a: holds half of a surrogate pair
          """)
  void aMistakeIsRefusedWithItsPlace(String command, String message) {
    assertThatThrownBy(() -> spec(command))
        .isInstanceOf(ConfigException.class)
        .hasMessageStartingWith(message);
  }

  @Test
  void aListenerMayUseOnlyTheAllowedDatabases() {
    var config =
        Config.read(
            json(
                """
                {"allowed-dbs": ["timelines"], "listen": [
                  {"id": "a", "command": {"db": "timelines"}},
                  {"id": "b", "command": {"db": "amqp-messages"}},
                  {"id": "c", "command": {"db": "payroll"}}]}"""));
    assertThat(config.listen()).extracting(Placement::id).containsExactly("a", "b");
    assertThat(config.mistakes())
        .singleElement()
        .asString()
        .startsWith("listen[2].command.db: payroll is not in the config document's allowed-dbs");
    assertThat(config.unknownKeys()).isEmpty();
  }
}
