package io.amqprelay.client.connect;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

@Timeout(30)
class ReconnectLoopTest {
  private final List<String> events = new ArrayList<>();
  private final ReconnectLoop loop =
      new ReconnectLoop(failure -> events.add(failure.getMessage()), () -> events.add("up"));

  @Test
  void reportsEachFailureAndTriesAgainUntilItIsClosed() {
    loop.run(
        () -> {
          if (events.size() < 2) {
            throw new ServerException("down");
          }
          loop.succeeded();
          loop.close();
        });
    assertThat(events).containsExactly("down", "down", "up");
  }

  @Test
  void doesNotReportAFailureThatFollowsTheClose() {
    loop.run(
        () -> {
          loop.close();
          throw new ServerException("closed");
        });
    assertThat(events).isEmpty();
  }

  @Test
  void anInterruptAfterTheCloseEndsItQuietly() {
    ReconnectLoop[] self = new ReconnectLoop[1];
    self[0] =
        new ReconnectLoop(
            failure -> {
              self[0].close();
              Thread.currentThread().interrupt();
            },
            () -> {});
    self[0].run(
        () -> {
          throw new ServerException("down");
        });
    assertThat(Thread.interrupted()).isTrue();
  }

  @Test
  void aWakeOrACloseEndsASleep() {
    loop.run(
        () -> {
          new Thread(events.isEmpty() ? loop::wake : loop::close).start();
          loop.sleep(Duration.ofDays(1));
          loop.succeeded();
        });
    assertThat(events).containsExactly("up", "up");
  }
}
