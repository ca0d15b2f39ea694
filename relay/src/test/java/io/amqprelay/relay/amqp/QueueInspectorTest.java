package io.amqprelay.relay.amqp;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.rabbitmq.client.AMQP;
import com.rabbitmq.client.Channel;
import com.rabbitmq.client.Command;
import com.rabbitmq.client.Connection;
import com.rabbitmq.client.impl.AMQCommand;
import io.amqprelay.relay.server.Endpoint;
import java.lang.reflect.Proxy;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Supplier;
import org.junit.jupiter.api.Test;

/** Against a stand-in for a broker that answers at once, except for its queue. */
class QueueInspectorTest {
  private static final Command ANSWER =
      new AMQCommand(new AMQP.Queue.DeclareOk.Builder().queue("busy").messageCount(7).build());

  @Test
  void aQueueThatAlwaysAnswersLateIsWaitedForTheSecondTime() {
    var call = new AtomicReference<>(new CompletableFuture<Command>());
    var channel =
        standIn(Channel.class, Map.of("isOpen", () -> true, "asyncCompletableRpc", call::get));
    var connection = standIn(Connection.class, Map.of("openChannel", () -> Optional.of(channel)));
    var queues = new AmqpConnection(connection, "broker", new Endpoint.Node("node", 1)).queues();
    assertThatThrownBy(() -> queues.inspect("busy")).isInstanceOf(QueueUnavailableException.class);

    call.get().complete(ANSWER);
    call.set(new CompletableFuture<Command>().completeOnTimeout(ANSWER, 4, SECONDS));

    assertThat(queues.inspect("busy").getMessageCount()).isEqualTo(7);
  }

  private static <T> T standIn(Class<T> type, Map<String, Supplier<?>> results) {
    return type.cast(
        Proxy.newProxyInstance(
            type.getClassLoader(),
            new Class<?>[] {type},
            (proxy, method, arguments) ->
                results.getOrDefault(method.getName(), () -> null).get()));
  }
}
