package io.amqprelay.bench;

import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.channels.SocketChannel;
import java.util.Arrays;

/**
 * Many subscribers on one thread. They parse nothing, so that they cost the same for any server:
 * they compare what comes with the bytes that must come.
 */
final class SubscriberGroup implements AutoCloseable {
  private static final int READ_BYTES = 256 << 10;

  /** Told that one subscriber now has the messages from {@code first} to before {@code end}. */
  interface Arrived {
    void accept(int first, int end);
  }

  private final Selector selector = Selector.open();
  private final ByteBuffer input = ByteBuffer.allocate(READ_BYTES);

  /** Connects, sends the request on each connection, and waits for each to get the reply. */
  SubscriberGroup(int port, int size, byte[] request, byte[] reply) throws IOException {
    for (int n = 0; n < size; n++) {
      var socket =
          SocketChannel.open(new InetSocketAddress(InetAddress.getLoopbackAddress(), port));
      socket.write(ByteBuffer.wrap(request));
      socket.configureBlocking(false).register(selector, SelectionKey.OP_READ, n);
    }
    receive(reply, 1, (first, end) -> {});
  }

  /** Returns when every subscriber has this many copies of the message, and throws on any other. */
  void receive(byte[] message, int count, Arrived arrived) throws IOException {
    byte[] expected = new byte[READ_BYTES + message.length];
    for (int at = 0; at < expected.length; at++) {
      expected[at] = message[at % message.length];
    }
    int total = message.length * count;
    int[] received = new int[selector.keys().size()];
    for (int unfinished = received.length; unfinished > 0; selector.selectedKeys().clear()) {
      if (selector.select(30_000) == 0) {
        throw new IOException(unfinished + " subscribers wait in vain");
      }
      for (SelectionKey key : selector.selectedKeys()) {
        int size = ((SocketChannel) key.channel()).read(input.clear());
        int before = received[(int) key.attachment()];
        int from = before % message.length;
        if (size < 0
            || before + size > total
            || !Arrays.equals(
                input.array(), input.arrayOffset(), size, expected, from, from + size)) {
          throw new IOException("a subscriber was disconnected, or got something else");
        }
        received[(int) key.attachment()] += size;
        arrived.accept(before / message.length, (before + size) / message.length);
        unfinished -= size > 0 && before + size == total ? 1 : 0;
      }
    }
  }

  @Override
  public void close() throws IOException {
    for (SelectionKey key : selector.keys()) {
      key.channel().close();
    }
    selector.close();
  }
}
