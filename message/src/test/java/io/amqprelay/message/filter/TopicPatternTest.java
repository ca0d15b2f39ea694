package io.amqprelay.message.filter;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class TopicPatternTest {
  @ParameterizedTest
  @CsvSource({
    "orders.*, orders.eu, true",
    "orders.*, orders, false",
    "orders.*, orders., true",
    "orders.*, orders.eu.paid, false",
    "orders.#, orders, true",
    "orders.#, ordersx.eu, false",
    "'#', '', true",
    "*, '', false",
    "'#.paid', paid.paid.paid, true",
    "a.#.b.*, a.b.b.b, true",
    "a.#.b.*, a.b.c.c, false",
    "'#.#.a', a, true"
  })
  void matchesAsATopicExchangeDoes(String pattern, String name, boolean matches) {
    assertThat(TopicPattern.parse(pattern, "match").matches(name)).isEqualTo(matches);
  }

  @ParameterizedTest
  @ValueSource(strings = {"", "orders*", "a.**", "a.#b"})
  void refusesWhatCannotBeMeant(String pattern) {
    assertThatThrownBy(() -> TopicPattern.parse(pattern, "match")).hasMessageStartingWith("match");
  }
}
