package io.amqprelay.harness;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.StandardSocketOptions;
import java.nio.ByteBuffer;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.channels.SocketChannel;
import java.util.BitSet;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;

/**
 * Thousands of clients of a relay's live streams, read by one thread. They speak HTTP/1.0, whose
 * answers have no chunks, and keep of each message only its {@code body.n}.
 */
public final class StreamClients implements AutoCloseable {
  private static final String NUMBER = "\"body\":{\"n\":";

  private final Http http;
  private final Selector selector = Unchecked.get(Selector::open);
  private final List<SocketChannel> sockets = new CopyOnWriteArrayList<>();
  private final Thread reader = new Thread(this::read, "stream clients");
  private volatile boolean closed;

  /** What one stream has given. As in a browser, an event counts once its blank line has come. */
  public static final class Client {
    private final BitSet numbers = new BitSet();
    private final StringBuilder line = new StringBuilder();
    private int status;
    private String id;
    private int number = -1;
    private String lastId;
    private boolean ended;

    /** 0 until the answer starts. */
    public synchronized int status() {
      return status;
    }

    public synchronized String lastId() {
      return lastId;
    }

    public synchronized boolean hasEnded() {
      return ended;
    }

    public synchronized BitSet numbers() {
      return (BitSet) numbers.clone();
    }

    private synchronized void take(String text) {
      int start = 0;
      for (int end = text.indexOf('\n'); end >= 0; end = text.indexOf('\n', start)) {
        takeLine(line.append(text, start, end).toString());
        line.setLength(0);
        start = end + 1;
      }
      line.append(text, start, text.length());
    }

    private void takeLine(String text) {
      if (status == 0) {
        status = Integer.parseInt(text.split(" ", 3)[1]);
      } else if (text.startsWith("id: ")) {
        id = text.substring(4);
      } else if (text.startsWith("data: ")) {
        number = 0;
        for (int at = text.indexOf(NUMBER) + NUMBER.length();
            Character.isDigit(text.charAt(at));
            at++) {
          number = number * 10 + text.charAt(at) - '0';
        }
      } else if (text.isEmpty()) {
        lastId = id;
        if (number >= 0) {
          numbers.set(number);
        }
        number = -1;
      }
    }

    private synchronized void end() {
      ended = true;
    }
  }

  public StreamClients(Http http) {
    this.http = http;
    reader.setDaemon(true);
    reader.start();
  }

  /** Sends the request, and does not wait for the answer. A null id starts from now. */
  public Client open(String path, String lastId) {
    var client = new Client();
    Unchecked.get(
        () ->
            connect(path, lastId)
                .configureBlocking(false)
                .register(selector, SelectionKey.OP_READ, client));
    selector.wakeup();
    return client;
  }

  /** A client that never reads. */
  public void openStalled(String path) {
    Unchecked.get(() -> connect(path, null));
  }

  private SocketChannel connect(String path, String lastId) throws IOException {
    var socket = SocketChannel.open();
    sockets.add(socket);
    socket.setOption(StandardSocketOptions.SO_RCVBUF, 256 << 10);
    socket.connect(new InetSocketAddress(InetAddress.getLoopbackAddress(), http.port()));
    var request =
        "GET %s HTTP/1.0\r\n%s%s\r\n"
            .formatted(path, header("X-API-Key", http.key()), header("Last-Event-ID", lastId));
    socket.write(ISO_8859_1.encode(request));
    return socket;
  }

  private static String header(String name, String value) {
    return value == null ? "" : name + ": " + value + "\r\n";
  }

  private void read() {
    var buffer = new byte[64 << 10];
    while (!closed) {
      Unchecked.get(() -> selector.select(key -> read(key, buffer)));
    }
  }

  private static void read(SelectionKey key, byte[] buffer) {
    var client = (Client) key.attachment();
    int count;
    try {
      count = ((SocketChannel) key.channel()).read(ByteBuffer.wrap(buffer));
    } catch (IOException reset) {
      count = -1;
    }
    if (count < 0) {
      key.cancel();
      client.end();
    } else {
      client.take(new String(buffer, 0, count, ISO_8859_1));
    }
  }

  @Override
  public void close() {
    closed = true;
    selector.wakeup();
    Unchecked.get(
        () -> {
          reader.join();
          selector.close();
          for (var socket : sockets) {
            socket.close();
          }
          return null;
        });
  }
}
