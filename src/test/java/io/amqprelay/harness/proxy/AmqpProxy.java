package io.amqprelay.harness.proxy;

import com.rabbitmq.client.AMQP;
import com.rabbitmq.client.Method;
import com.rabbitmq.client.impl.AMQImpl;
import java.io.BufferedInputStream;
import java.io.ByteArrayInputStream;
import java.io.DataInputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.UnaryOperator;

/**
 * Forwards AMQP from a loopback port to RabbitMQ frame by frame, to imitate other brokers and
 * versions. Thread-safe.
 */
public final class AmqpProxy implements AutoCloseable {
  private static final int PROTOCOL_HEADER_BYTES = 8;

  private final ServerSocket listening;
  private final ExecutorService threads = Executors.newCachedThreadPool();
  private final List<Link> links = new CopyOnWriteArrayList<>();
  private volatile UnaryOperator<Method> rewrite = UnaryOperator.identity();

  private AmqpProxy(int brokerPort) throws IOException {
    listening = new ServerSocket(0, 50, InetAddress.getLoopbackAddress());
    threads.execute(() -> accept(brokerPort));
  }

  /** A proxy to the broker on this loopback port. */
  public static AmqpProxy to(int brokerPort) {
    try {
      return new AmqpProxy(brokerPort);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** The port on 127.0.0.1 that clients connect to. */
  public int port() {
    return listening.getLocalPort();
  }

  /** How many connections clients have made so far. */
  public int accepted() {
    return links.size();
  }

  /** Passes each method of either direction through the function from now on. */
  public void rewrite(UnaryOperator<Method> methods) {
    rewrite = methods;
  }

  /**
   * Ends the queue's consumers as the consumer timeout of RabbitMQ 4.3 does: their messages go
   * back, they get {@code basic.cancel}, and their channels stay open.
   *
   * @param revived whether the broker goes on delivering to them, as it does after a late ack
   */
  public void timeOutConsumers(String queue, boolean revived) {
    for (Link link : links) {
      link.queues.forEach(
          (channel, consumed) -> {
            if (consumed.equals(queue)) {
              link.timeOut(channel, revived);
            }
          });
    }
  }

  @Override
  public void close() {
    try {
      listening.close();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    } finally {
      links.forEach(Link::close);
      threads.shutdownNow();
    }
  }

  private void accept(int brokerPort) {
    try {
      while (true) {
        Socket client = listening.accept();
        Link link = new Link(client, new Socket(InetAddress.getLoopbackAddress(), brokerPort));
        links.add(link);
        threads.execute(() -> link.copy(link.client, link.broker, PROTOCOL_HEADER_BYTES));
        threads.execute(() -> link.copy(link.broker, link.client, 0));
      }
    } catch (IOException e) {
      if (!listening.isClosed()) {
        throw new UncheckedIOException(e);
      }
    }
  }

  /** One client's connection. Its maps are by channel, each of which has one consumer at most. */
  private final class Link {
    private final Socket client;
    private final Socket broker;
    private final Map<Integer, String> queues = new ConcurrentHashMap<>();
    private final Map<Integer, String> consumers = new ConcurrentHashMap<>();
    private final Map<Integer, String> timedOut = new ConcurrentHashMap<>();

    Link(Socket client, Socket broker) throws IOException {
      this.client = client;
      this.broker = broker;
      client.setTcpNoDelay(true);
      broker.setTcpNoDelay(true);
    }

    void copy(Socket from, Socket to, int bytesBeforeFrames) {
      try {
        var in = new DataInputStream(new BufferedInputStream(from.getInputStream()));
        to.getOutputStream().write(in.readNBytes(bytesBeforeFrames));
        while (true) {
          int type = in.readUnsignedByte();
          int channel = in.readUnsignedShort();
          byte[] payload = in.readNBytes(in.readInt());
          in.readByte();
          if (type == AMQP.FRAME_METHOD) {
            var bytes = new DataInputStream(new ByteArrayInputStream(payload));
            pass(to, channel, rewrite.apply(AMQImpl.readMethodFrom(bytes)));
          } else {
            write(to, type, channel, payload);
          }
        }
      } catch (IOException ended) {
        close();
      }
    }

    private void pass(Socket to, int channel, Method method) throws IOException {
      if (method instanceof AMQP.Basic.Consume consume) {
        queues.put(channel, consume.getQueue());
      } else if (method instanceof AMQP.Basic.ConsumeOk started) {
        consumers.put(channel, started.getConsumerTag());
      } else if (method instanceof AMQP.Channel.Close) {
        List.of(queues, consumers, timedOut).forEach(byChannel -> byChannel.remove(channel));
      }
      // RabbitMQ 4.3 takes a late ack, where this broker would close the channel.
      if (!(method instanceof AMQP.Basic.Ack && timedOut.containsKey(channel))) {
        send(to, channel, method);
      }
    }

    void timeOut(int channel, boolean revived) {
      String consumer = consumers.get(channel);
      timedOut.put(channel, consumer);
      Method cancel = new AMQImpl.Basic.Cancel(consumer, true);
      try {
        send(client, channel, cancel);
        if (!revived) {
          send(broker, channel, cancel);
        }
        send(broker, channel, new AMQImpl.Basic.Nack(0, true, true));
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
    }

    private void send(Socket to, int channel, Method method) throws IOException {
      byte[] payload = ((com.rabbitmq.client.impl.Method) method).toFrame(channel).getPayload();
      write(to, AMQP.FRAME_METHOD, channel, payload);
    }

    private void write(Socket to, int type, int channel, byte[] payload) throws IOException {
      ByteBuffer frame = ByteBuffer.allocate(payload.length + 8);
      frame.put((byte) type).putShort((short) channel).putInt(payload.length);
      frame.put(payload).put((byte) AMQP.FRAME_END);
      synchronized (to) {
        to.getOutputStream().write(frame.array());
      }
    }

    void close() {
      try (client;
          broker) {
        queues.clear();
      } catch (IOException alreadyClosed) {
        // Both directions and the test may end a connection at the same moment.
      }
    }
  }
}
