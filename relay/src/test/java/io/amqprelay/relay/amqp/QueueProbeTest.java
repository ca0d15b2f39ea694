package io.amqprelay.relay.amqp;

import static io.amqprelay.relay.amqp.StandInBroker.counts;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assertions.assertDoesNotThrow;

import com.rabbitmq.client.AMQP;
import com.rabbitmq.client.DeliverCallback;
import com.rabbitmq.client.Delivery;
import com.rabbitmq.client.ShutdownSignalException;
import io.amqprelay.config.QueueKind;
import java.util.Map;
import org.junit.jupiter.api.Test;

class QueueProbeTest {
  @Test
  void aQuorumQueueThatGivesNoCountsIsNotTakenAsEmpty() {
    assertThat(isUnused(counts(0, 0), false)).isFalse();
  }

  @Test
  void aQuorumQueueIsUnusedOnlyWithNoMessageAndNoOtherConsumer() {
    assertThat(isUnused(counts(0, 1), false)).isTrue();
    assertThat(isUnused(counts(0, 1), true)).isFalse();
    assertThat(isUnused(counts(1, 1), false)).isFalse();
    assertThat(isUnused(counts(0, 2), false)).isFalse();
  }

  @Test
  void aStreamWithNoReplicaOnTheConnectedNodeIsNotTakenForAClassicQueue() {
    var refusal =
        new AMQP.Channel.Close.Builder()
            .replyCode(AMQP.PRECONDITION_FAILED)
            .replyText("stream queue 'q' does not have a running replica on the local node")
            .build();
    var connection =
        StandInBroker.connect(
            Map.of(
                "basicConsume",
                any -> {
                  throw new ShutdownSignalException(false, false, refusal, null);
                }));

    assertThat(QueueProbe.kind(connection, "q")).isEqualTo(QueueKind.STREAM);
  }

  private static boolean isUnused(AMQP.Queue.DeclareOk counts, boolean delivers) {
    var connection =
        StandInBroker.connect(
            Map.of(
                "queueDeclarePassive",
                none -> counts,
                "basicConsume",
                arguments -> {
                  if (delivers && arguments[2] instanceof DeliverCallback consumer) {
                    assertDoesNotThrow(
                        () -> consumer.handle("tag", new Delivery(null, null, null)));
                  }
                  return "tag";
                }));
    return QueueProbe.isUnusedQuorumQueue(connection, "queue");
  }
}
