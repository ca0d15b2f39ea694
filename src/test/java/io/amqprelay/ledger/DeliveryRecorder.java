package io.amqprelay.ledger;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.rabbitmq.client.AMQP;
import com.rabbitmq.client.Method;
import com.rabbitmq.client.impl.AMQImpl;
import io.amqprelay.harness.proxy.TrafficObserver;
import java.io.ByteArrayInputStream;
import java.io.DataInputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Set;
import java.util.TreeMap;

/**
 * Reads deliveries and acks off one of a relay's AMQP connections, and writes them into each
 * queue's history. So the ledger does not depend on the relay to say what was in flight.
 * Thread-safe.
 */
final class DeliveryRecorder implements TrafficObserver {
  private static final int PROTOCOL_HEADER_BYTES = 8;

  private final Map<String, QueueHistory> histories;
  private final Frames fromBroker = new Frames(0, this::received);
  private final Frames fromRelay = new Frames(PROTOCOL_HEADER_BYTES, this::sent);
  private final Map<Integer, AMQP.Basic.Deliver> awaitingBody = new HashMap<>();
  private final Map<Integer, NavigableMap<Long, LedgerMessage>> unacked = new HashMap<>();
  private boolean open = true;

  /** Takes the histories by their queue's name, which is also their messages' routing key. */
  DeliveryRecorder(Map<String, QueueHistory> histories) {
    this.histories = histories;
  }

  @Override
  public synchronized void toClient(byte[] bytes, int length) {
    fromBroker.add(bytes, length);
  }

  @Override
  public synchronized void toServer(byte[] bytes, int length) {
    fromRelay.add(bytes, length);
  }

  @Override
  public synchronized void closed() {
    open = false;
  }

  synchronized boolean isOpen() {
    return open;
  }

  /** The messages delivered on this connection and not acked on it, also once it has closed. */
  synchronized Set<LedgerMessage> unacked() {
    Set<LedgerMessage> messages = new HashSet<>();
    unacked.values().forEach(channel -> messages.addAll(channel.values()));
    return messages;
  }

  static Set<LedgerMessage> unackedOn(Collection<DeliveryRecorder> connections) {
    Set<LedgerMessage> messages = new HashSet<>();
    connections.forEach(connection -> messages.addAll(connection.unacked()));
    return messages;
  }

  private void received(int type, int channel, byte[] payload) {
    if (type == AMQP.FRAME_METHOD && method(payload) instanceof AMQP.Basic.Deliver deliver) {
      awaitingBody.put(channel, deliver);
    } else if (type == AMQP.FRAME_BODY && awaitingBody.containsKey(channel)) {
      AMQP.Basic.Deliver deliver = awaitingBody.remove(channel);
      QueueHistory history = histories.get(deliver.getRoutingKey());
      if (history != null) {
        int n = LedgerMessage.numberIn(new String(payload, UTF_8));
        history.deliver(n, System.nanoTime());
        unacked(channel).put(deliver.getDeliveryTag(), new LedgerMessage(history.queue(), n));
      }
    }
  }

  private void sent(int type, int channel, byte[] payload) {
    Method method = type == AMQP.FRAME_METHOD ? method(payload) : null;
    if (method instanceof AMQP.Basic.Ack ack) {
      Map<Long, LedgerMessage> acked = covered(channel, ack.getDeliveryTag(), ack.getMultiple());
      acked.values().forEach(message -> histories.get(message.queue()).ack(message.n()));
      acked.clear();
    } else if (method instanceof AMQP.Basic.Nack nack) {
      covered(channel, nack.getDeliveryTag(), nack.getMultiple()).clear();
    } else if (method instanceof AMQP.Basic.Reject reject) {
      covered(channel, reject.getDeliveryTag(), false).clear();
    } else if (method instanceof AMQP.Channel.Close || method instanceof AMQP.Channel.CloseOk) {
      unacked.remove(channel);
    }
  }

  private Map<Long, LedgerMessage> covered(int channel, long tag, boolean multiple) {
    return unacked(channel).subMap(multiple ? 0 : tag, true, tag, true);
  }

  private NavigableMap<Long, LedgerMessage> unacked(int channel) {
    return unacked.computeIfAbsent(channel, unused -> new TreeMap<>());
  }

  private static Method method(byte[] payload) {
    try {
      return AMQImpl.readMethodFrom(new DataInputStream(new ByteArrayInputStream(payload)));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Cuts one direction's bytes into AMQP frames, wherever TCP happened to split them. */
  private static final class Frames {
    interface Reader {
      void frame(int type, int channel, byte[] payload);
    }

    private static final int HEADER_BYTES = 7;
    private static final int SIZE_OFFSET = 3;

    private final Reader reader;
    private ByteBuffer rest = ByteBuffer.allocate(0);
    private int toSkip;

    Frames(int toSkip, Reader reader) {
      this.toSkip = toSkip;
      this.reader = reader;
    }

    void add(byte[] bytes, int length) {
      int skipped = Math.min(toSkip, length);
      toSkip -= skipped;
      rest = ByteBuffer.allocate(rest.remaining() + length).put(rest);
      rest.put(bytes, skipped, length - skipped).flip();
      while (rest.remaining() > HEADER_BYTES
          && rest.remaining() > HEADER_BYTES + rest.getInt(rest.position() + SIZE_OFFSET)) {
        int type = rest.get();
        int channel = Short.toUnsignedInt(rest.getShort());
        byte[] payload = new byte[rest.getInt()];
        rest.get(payload).get();
        reader.frame(type, channel, payload);
      }
    }
  }
}
