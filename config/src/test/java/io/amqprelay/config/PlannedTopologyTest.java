package io.amqprelay.config;

import static io.amqprelay.config.Samples.spec;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class PlannedTopologyTest {
  private static final List<TopologyItem> MISSING =
      List.of(
          TopologyItem.exchange("e"),
          TopologyItem.exchange("f"),
          TopologyItem.queue("q"),
          TopologyItem.queue("r"));
  private static final ListenSpec FIRST = spec("{'exchange': 'e', 'queue': 'q'}");

  private final PlannedTopology planned = new PlannedTopology();

  @Test
  void aLaterSpecMayUseWhatAnEarlierOneCreates() {
    assertThat(planned.add(FIRST, MISSING))
        .map(TopologyItem::inWords)
        .containsExactly("the topic exchange e", "the queue q");
    assertThat(
            planned.add(
                spec("{'queue': {'name': 'q', 'passive': true}, 'binding': {'exchange': 'e'}}"),
                MISSING))
        .isEmpty();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
      {'binding': {'exchange': 'f'}}                | the exchange f does not exist
      {'exchange': {'name': 'f', 'passive': true}}  | the exchange f does not exist
      {'queue': {'name': 'r', 'passive': true}}     | the queue r does not exist
      {'exchange': {'name': 'e', 'type': 'direct'}} | creates the exchange e with other settings
      {'queue': {'name': 'q', 'durable': false}}    | creates the queue q with other settings
      """)
  void findsTheSpecWhoseAddWouldFail(String second, String message) {
    planned.add(FIRST, MISSING);

    assertThatThrownBy(() -> planned.add(spec(second), MISSING)).hasMessageContaining(message);
  }
}
