package io.amqprelay.gateways.durable;

import static org.assertj.core.api.Assertions.assertThat;

import com.rabbitmq.client.AMQP.BasicProperties;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

class RetryStateTest {
  private static final Instant START = Instant.parse("2026-01-01T00:00:00Z");
  private final RetryState first = RetryState.first("id", START.minusSeconds(999_999), START);

  @Test
  void waitsDoubleUpToFiveMinutesAndEndAfterADay() {
    List<Long> waits = new ArrayList<>();
    Instant now = START;
    for (var next = first.failed(Duration.ZERO, now);
        next != null;
        next = next.failed(Duration.ZERO, now)) {
      waits.add(Duration.between(now, next.due()).toSeconds());
      now = next.due();
    }
    assertThat(waits).startsWith(1L, 2L, 4L, 8L, 16L, 32L, 64L, 128L, 256L, 300L, 300L);
    assertThat(now).isEqualTo("2026-01-02T00:00:00Z");
  }

  @Test
  void aLongWaitIsMadeOfTheBrokersSteps() {
    RetryState next = first.failed(Duration.ofSeconds(605), START);
    List<Integer> steps = new ArrayList<>();
    for (Instant now = START; next.due().isAfter(now); now = now.plusSeconds(next.nextWait(now))) {
      steps.add(next.nextWait(now));
    }
    assertThat(steps).containsExactly(300, 300, 4, 1);
  }

  @Test
  void aSubscriberCannotAskForMoreThanTheDayOrLessThanTheBackoff() {
    assertThat(first.failed(Duration.ofSeconds(Long.MAX_VALUE), START).due())
        .isEqualTo("2026-01-02T00:00:00Z");
    assertThat(first.failed(Duration.ofSeconds(-5), START).due()).isEqualTo(START.plusSeconds(1));
  }

  @Test
  void travelsInHeaders() {
    RetryState next = first.failed(Duration.ZERO, START);
    assertThat(RetryState.read(next.addTo(new BasicProperties()))).isEqualTo(next);
    assertThat(RetryState.read(new BasicProperties())).isNull();
  }
}
