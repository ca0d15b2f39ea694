package io.amqprelay.relay.amqp;

import com.rabbitmq.client.AMQP;
import com.rabbitmq.client.Channel;
import com.rabbitmq.client.Connection;
import com.rabbitmq.client.ShutdownSignalException;
import io.amqprelay.client.connect.Endpoint;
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
    all.putIfAbsent("basicConsume", StandInBroker::consumeAsClassicQueue);
    var channel = standIn(Channel.class, all);
    var connection = standIn(Connection.class, Map.of("openChannel", none -> Optional.of(channel)));
    return new AmqpConnection(connection, "broker", new Endpoint.Node("node", 1));
  }

  private static String consumeAsClassicQueue(Object[] arguments) {
    if (arguments[2] instanceof Map<?, ?> table && table.containsKey("x-stream-offset")) {
      var close = new AMQP.Channel.Close.Builder().replyCode(AMQP.PRECONDITION_FAILED).build();
      throw new ShutdownSignalException(false, false, close, null);
    }
    return "tag";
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
