package io.amqprelay.commands.rpc;

import com.rabbitmq.client.AMQP.BasicProperties;
import com.rabbitmq.client.Channel;
import io.amqprelay.relay.amqp.NackException;
import java.io.IOException;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicBoolean;

/** Publishes one message and waits for the broker's confirm. */
public final class ConfirmedPublish {
  private static final long CONFIRM_MILLIS = 30_000;

  private ConfirmedPublish() {}

  /** Returns whether a queue has it. The broker confirms an unroutable message all the same. */
  public static boolean publish(
      Channel channel, String exchange, String routingKey, BasicProperties properties, byte[] body)
      throws IOException, InterruptedException, TimeoutException {
    AtomicBoolean returned = new AtomicBoolean();
    channel.addReturnListener(unroutable -> returned.set(true));
    channel.confirmSelect();
    channel.basicPublish(exchange, routingKey, true, properties, body);
    if (!channel.waitForConfirms(CONFIRM_MILLIS)) {
      throw new NackException();
    }
    return !returned.get();
  }
}
