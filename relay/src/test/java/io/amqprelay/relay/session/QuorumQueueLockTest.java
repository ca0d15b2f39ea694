package io.amqprelay.relay.session;

import static org.assertj.core.api.Assertions.assertThat;

import io.amqprelay.client.concurrent.Deadline;
import io.amqprelay.relay.amqp.StandInBroker;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;

class QuorumQueueLockTest {
  private final AtomicInteger consumers = new AtomicInteger();

  @Test
  void afterAPauseASuccessorIsNotTakenForTheConsumerOfADeadNode() {
    consumers.set(1);
    var leader = acquire();
    assertThat(leader.renew(Deadline.in(Duration.ofHours(1)))).isTrue();

    consumers.decrementAndGet();
    acquire();

    assertThat(leader.renew(Deadline.now())).isFalse();
    assertThat(leader.isLost()).isTrue();
  }

  @Test
  void aLeaderThatIsAloneAfterAPauseKeepsTheLock() {
    assertThat(acquire().renew(Deadline.now())).isTrue();
  }

  private QuorumQueueLock acquire() {
    var connection =
        StandInBroker.connect(
            Map.of(
                "basicConsume", none -> "tag" + consumers.incrementAndGet(),
                "basicCancel", none -> consumers.decrementAndGet(),
                "queueDeclarePassive", none -> StandInBroker.counts(0, consumers.get())));
    var lock = new QuorumQueueLock(connection, "test");
    assertThat(lock.tryAcquire(consumers.get())).isTrue();
    return lock;
  }
}
