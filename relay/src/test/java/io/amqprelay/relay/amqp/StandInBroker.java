package io.amqprelay.relay.amqp;

import com.rabbitmq.client.AMQP;
import com.rabbitmq.client.Channel;
import com.rabbitmq.client.Connection;
import io.amqprelay.relay.server.Endpoint;
import java.lang.reflect.Proxy;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;

/** Connections to no server, whose channels answer as a test says. */
public final class StandInBroker {
  private StandInBroker() {}

  /** Takes an answer to the arguments for each name of a method. Other methods return null. */
  public static AmqpConnection connect(Map<String, Function<Object[], ?>> answers) {
    var all = new HashMap<>(answers);
    all.put("isOpen", none -> true);
    var channel = standIn(Channel.class, all);
    var connection = standIn(Connection.class, Map.of("openChannel", none -> Optional.of(channel)));
    return new AmqpConnection(connection, "broker", new Endpoint.Node("node", 1));
  }

  public static AMQP.Queue.DeclareOk counts(int messages, int consumers) {
    return new AMQP.Queue.DeclareOk.Builder()
        .queue("queue")
        .messageCount(messages)
        .consumerCount(consumers)
        .build();
  }

  private static <T> T standIn(Class<T> type, Map<String, Function<Object[], ?>> answers) {
    return type.cast(
        Proxy.newProxyInstance(
            type.getClassLoader(),
            new Class<?>[] {type},
            (proxy, method, arguments) ->
                answers.getOrDefault(method.getName(), none -> null).apply(arguments)));
  }
}
