package io.amqprelay.client.concurrent;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

@Timeout(30)
class SerialExecutorTest {
  private final SerialExecutor executor = new SerialExecutor("serial");

  @Test
  void runsTasksInOrderAndCompletesFuturesOnItsThread() throws Exception {
    List<Integer> numbers = IntStream.range(0, 1_000).boxed().toList();
    List<Integer> seen = new ArrayList<>();
    CompletableFuture<String> done = new CompletableFuture<>();
    CompletableFuture<String> thread = done.thenApply(value -> Thread.currentThread().getName());
    numbers.forEach(number -> executor.execute(() -> seen.add(number)));
    executor.complete(done, "");
    assertThat(thread.get()).isEqualTo("serial");
    assertThat(seen).isEqualTo(numbers);
  }

  @Test
  void interruptsOnlyATaskThatIsPastTheLimit() throws Exception {
    assertThat(executor.interruptIfStuck(Duration.ZERO)).isFalse();
    CompletableFuture<Void> started = new CompletableFuture<>();
    CompletableFuture<Void> interrupted = new CompletableFuture<>();
    executor.execute(
        () -> {
          started.complete(null);
          try {
            Thread.sleep(Long.MAX_VALUE);
          } catch (InterruptedException e) {
            interrupted.complete(null);
          }
        });
    started.get();
    assertThat(executor.interruptIfStuck(Duration.ofDays(1))).isFalse();
    assertThat(executor.interruptIfStuck(Duration.ZERO)).isTrue();
    interrupted.get();
  }
}
