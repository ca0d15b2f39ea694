package io.amqprelay.bench;

import static org.assertj.core.api.Assertions.assertThat;

import io.amqprelay.bench.BenchRow.Target;
import io.amqprelay.bench.Workload.Ids;
import io.amqprelay.harness.JsonNodes;
import java.io.StringReader;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.stream.DoubleStream;
import java.util.stream.IntStream;
import javax.xml.xpath.XPathFactory;
import org.junit.jupiter.api.Test;
import org.xml.sax.InputSource;

class ResultsTest {
  private final Trial relay = new Trial("group", "relay", 5, (relay, scale) -> Map.of());
  private final Trial ceiling = new Trial("group", "ceiling", 2, (relay, scale) -> Map.of());

  @Test
  void aRowSetsMedianBesideMedian() {
    assertThat(results(Target.atLeast(0.75)).table().toString())
        .contains("| 3,000 /s | ceiling: 4,000 /s |  0.75 | at least 0.75: met | 5 and 2 |");
  }

  @Test
  void aMissedTargetIsSaidPlainly() {
    Results results = results(Target.atLeast(0.8));
    assertThat(results.table().toString()).contains("at least 0.8: MISSED");
    assertThat(results.json().at("/rows/0/met").asText()).isEqualTo("false");
  }

  @Test
  void theJsonKeepsEverySample() {
    assertThat(JsonNodes.texts(results(Target.NONE).json().at("/samples/group~1ceiling/rate"), ""))
        .containsExactly("5000.0", "3000.0");
  }

  @Test
  void theChartsBarsAreToScale() throws Exception {
    var svg = new InputSource(new StringReader(Chart.svg(results(Target.NONE).lines())));
    String ratio = "(//*[@x and @width])[1]/@width div (//*[@x and @width])[2]/@width";
    assertThat(Double.parseDouble(XPathFactory.newInstance().newXPath().evaluate(ratio, svg)))
        .isBetween(0.74, 0.76);
  }

  @Test
  void aPercentileIsByNearestRank() {
    var values = IntStream.rangeClosed(1, 200).asDoubleStream().boxed().toList();
    assertThat(RoundFigures.percentile(values, 99)).isEqualTo(198);
    assertThat(RoundFigures.percentile(List.of(7.0), 99)).isEqualTo(7);
  }

  @Test
  void aBacklogsMessagesAreWhatTheTableSays() {
    var message = new Workload(1, 200, "classic", 1, Ids.VERSION_7).message(12_345);
    assertThat(message.body()).hasSize(200);
    assertThat(message.properties().getDeliveryMode()).isEqualTo(2);
    assertThat(UUID.fromString(message.properties().getMessageId()).version()).isEqualTo(7);
  }

  private Results results(Target target) {
    RoundFigures samples = new RoundFigures();
    DoubleStream.of(9_000, 3_000, 100, 3_100, 2_900)
        .forEach(rate -> samples.add(relay, Map.of(Trial.RATE, rate)));
    DoubleStream.of(5_000, 3_000).forEach(rate -> samples.add(ceiling, Map.of(Trial.RATE, rate)));
    BenchRow row =
        new BenchRow("name", "a < b & c", relay.rate(), "ceiling", ceiling.rate(), target);
    return Results.of(List.of(row), samples);
  }
}
