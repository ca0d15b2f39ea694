package io.amqprelay.relay.amqp;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.rabbitmq.client.Command;
import com.rabbitmq.client.impl.AMQCommand;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicReference;
import org.junit.jupiter.api.Test;

/** Against a stand-in for a broker that answers at once, except for its queue. */
class QueueInspectorTest {
  private static final Command ANSWER = new AMQCommand(StandInBroker.counts(7, 0));

  @Test
  void aQueueThatAlwaysAnswersLateIsWaitedForTheSecondTime() {
    var call = new AtomicReference<>(new CompletableFuture<Command>());
    var queues = StandInBroker.connect(Map.of("asyncCompletableRpc", none -> call.get())).queues();
    assertThatThrownBy(() -> queues.inspect("busy")).isInstanceOf(QueueUnavailableException.class);

    call.get().complete(ANSWER);
    call.set(new CompletableFuture<Command>().completeOnTimeout(ANSWER, 4, SECONDS));

    assertThat(queues.inspect("busy").getMessageCount()).isEqualTo(7);
  }
}
