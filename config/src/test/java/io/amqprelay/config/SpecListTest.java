package io.amqprelay.config;

import static io.amqprelay.config.Samples.json;
import static io.amqprelay.config.Samples.spec;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class SpecListTest {
  private static SpecList read(String text) {
    return SpecList.read(List.of(json(text)));
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "%s",
        "[%s]",
        "{'listeners': [%s]}",
        "{'jsonrpc': '2.0', 'id': 1, 'result': {'listeners': [%s]}}",
        "{'jsonrpc': '2.0', 'id': 1, 'method': 'add', 'params': %s}",
        "[{'method': 'add', 'params': %s}]"
      })
  void readsEachFormOfFile(String form) {
    assertThat(read(form.formatted(Samples.SPEC)).specs()).containsExactly(spec(Samples.SPEC));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
      [{'id': 'a'}, {'id': 'a'}]                  | the listener a is there twice
      [{'id': 'a'}, {'qeue': 'q'}]                | [1].qeue: unknown key
      {'listeners': [], 'prune': true}            | prune: unknown key
      {'listeners': null}                         | listeners: unknown key
      {'method': 'remove', 'params': {'id': 'a'}} | method: only an add request
      'ID QUEUE BINDINGS'                         | list --json-output
      """)
  void refusesAMistakeAndSaysWhere(String text, String message) {
    assertThatThrownBy(() -> read(text)).hasMessageContaining(message);
  }

  @Test
  void comparesMeaningsAndRemovesLastAndOnlyWithPrune() {
    var saved = read("[{'id': 'gone'}, {'id': 'same', 'queue': 'q'}, {'id': 'other'}]");
    var file =
        read(
            "[{'id': 'new'}, {'id': 'other', 'queue': 'r'}, {'id': 'same', 'queue': {'name': 'q'}}]");

    assertThat(file.stepsFrom(saved, true))
        .map(step -> step.effect() + " " + step.spec().id())
        .containsExactly("ADDED new", "UNCHANGED same", "CHANGED other", "REMOVED gone");
    assertThat(file.stepsFrom(saved, false)).isEqualTo(file.stepsFrom(saved, true).subList(0, 3));
  }

  @Test
  void aListenerGivesMessagesUpOnlyAfterAnotherHasTakenThemOver() {
    var saved =
        read(
            """
            [{'id': 'narrowed', 'binding': {'exchange': 'e'}},
             {'id': 'widened', 'binding': {'exchange': 'f'}}]
            """);
    var file =
        read(
            """
            [{'id': 'narrowed', 'exchange': 'e', 'binding': {'exchange': 'e', 'routing-key': 'a'}},
             {'id': 'widened', 'binding': [{'exchange': 'f'}, {'exchange': 'e', 'routing-key': 'b'}]},
             {'id': 'new', 'binding': {'exchange': 'e', 'routing-key': 'c'}}]
            """);

    assertThat(file.stepsFrom(saved, false))
        .map(step -> step.spec().id())
        .containsExactly("new", "widened", "narrowed");
  }

  @Test
  void aListenerKeepsALostBindingOnlyWhileALaterStepBindsItsExchange() {
    var bindings =
        """
        [{'id': 'one', 'binding': [{'exchange': 'e', 'routing-key': '%s'}%s]},
         {'id': 'two', 'binding': {'exchange': 'e', 'routing-key': '%s'}}]
        """;
    var saved = read(bindings.formatted("a", ", {'exchange': 'other'}", "b"));

    var steps = read(bindings.formatted("b", "", "a")).stepsFrom(saved, false);

    assertThat(steps.get(0).whileHandingOver().bindings())
        .map(BindingSpec::routingKey)
        .containsExactly("b", "a");
    assertThat(steps.get(1).handedOver()).isEmpty();
    var toTheirQueue =
        read(bindings.formatted("b", "", "a").replace("'one',", "'one', 'queue': 'theirs',"));
    assertThat(toTheirQueue.stepsFrom(saved, false)).allMatch(step -> step.handedOver().isEmpty());
  }

  @Test
  void aChangeThatDeclaresAnExchangeForALaterSpecKeepsItsPlace() {
    var saved = read("{'id': 'moved', 'binding': {'exchange': 'e'}}");
    var file =
        read(
            """
            [{'id': 'moved', 'exchange': {'name': 'f', 'type': 'fanout'}, 'binding': {'exchange': 'f'}},
             {'id': 'new', 'exchange': 'f', 'binding': {'exchange': 'f'}}]
            """);

    assertThat(file.stepsFrom(saved, false))
        .map(step -> step.spec().id())
        .containsExactly("moved", "new");
  }
}
