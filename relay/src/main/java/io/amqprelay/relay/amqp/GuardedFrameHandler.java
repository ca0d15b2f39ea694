package io.amqprelay.relay.amqp;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.rabbitmq.client.AMQP;
import com.rabbitmq.client.AMQP.BasicProperties;
import com.rabbitmq.client.WriteListener;
import com.rabbitmq.client.impl.AMQConnection;
import com.rabbitmq.client.impl.AMQImpl;
import com.rabbitmq.client.impl.Frame;
import com.rabbitmq.client.impl.FrameHandler;
import io.amqprelay.config.RelaySettings;
import io.amqprelay.message.path.MessageFields;
import java.io.IOException;
import java.net.InetAddress;
import java.net.SocketException;
import java.nio.ByteBuffer;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.IntSupplier;
import org.jspecify.annotations.Nullable;

/**
 * Keeps two kinds of message from the client, which would close the whole connection on each
 * redelivery: one whose body is too large to hold, and one whose headers it cannot parse. Only the
 * connection's reading thread uses its state.
 */
final class GuardedFrameHandler implements FrameHandler {
  /** The header that holds the size of a skipped body. It is random, so that none can forge it. */
  static final String SKIPPED = "skipped " + ThreadLocalRandom.current().nextLong();

  // A content header is a class, a weight, the body's size, flags, and the flagged properties.
  private static final int SIZE_AT = 4;
  private static final int FLAGS_AT = 12;
  private static final int CONTENT_TYPE = 0x8000;
  private static final int CONTENT_ENCODING = 0x4000;
  private static final int HEADERS = 0x2000;

  private final FrameHandler frames;
  private final IntSupplier largestBody;
  private final Set<Integer> skipping = new HashSet<>();

  GuardedFrameHandler(FrameHandler frames, IntSupplier largestBody) {
    this.frames = frames;
    this.largestBody = largestBody;
  }

  @Override
  public @Nullable Frame readFrame() throws IOException {
    Frame frame = frames.readFrame();
    while (frame != null && isSkipped(frame)) {
      frame = frames.readFrame();
    }
    return frame != null && frame.getType() == AMQP.FRAME_HEADER ? guard(frame) : frame;
  }

  private boolean isSkipped(Frame frame) {
    return frame.getType() == AMQP.FRAME_BODY && skipping.contains(frame.getChannel());
  }

  private Frame guard(Frame header) throws IOException {
    ByteBuffer bytes = ByteBuffer.wrap(header.getPayload());
    long size = bytes.getLong(SIZE_AT);
    if (size > largestBody.getAsInt()) {
      skipping.add(header.getChannel());
      Map<String, Object> marker = Map.of(SKIPPED, size);
      // reply_to and correlation_id stay, so that a command that is too large can be answered.
      BasicProperties given = properties(readable(header, bytes));
      return given.builder().headers(marker).build().toFrame(header.getChannel(), 0);
    }
    skipping.remove(header.getChannel());
    return readable(header, bytes);
  }

  private static Frame readable(Frame header, ByteBuffer bytes) throws IOException {
    if ((bytes.getShort(FLAGS_AT) & HEADERS) != 0) {
      try {
        properties(header);
      } catch (IOException | RuntimeException unreadable) {
        return new Frame(AMQP.FRAME_HEADER, header.getChannel(), wrapTable(bytes));
      }
    }
    return header;
  }

  private static BasicProperties properties(Frame header) throws IOException {
    return (BasicProperties) AMQImpl.readContentHeaderFrom(header.getInputStream());
  }

  /**
   * Nests the header table, as a byte array, in a new table. Both are encoded as length and bytes.
   */
  @SuppressWarnings("ByteBufferBackingArray") // The header wraps a whole array.
  private static byte[] wrapTable(ByteBuffer header) {
    int table = FLAGS_AT + Short.BYTES;
    for (int shortString : List.of(CONTENT_TYPE, CONTENT_ENCODING)) {
      if ((header.getShort(FLAGS_AT) & shortString) != 0) {
        table += 1 + Byte.toUnsignedInt(header.get(table));
      }
    }
    byte[] name = MessageFields.UNREADABLE_HEADERS.getBytes(UTF_8);
    int added = Integer.BYTES + 1 + name.length + 1;
    return ByteBuffer.allocate(header.limit() + added)
        .put(header.array(), 0, table)
        .putInt(header.getInt(table) + added)
        .put((byte) name.length)
        .put(name)
        .put((byte) 'x')
        .put(header.array(), table, header.limit() - table)
        .array();
  }

  @Override
  public boolean internalHearbeat() {
    return frames.internalHearbeat();
  }

  @Override
  public void setTimeout(int millis) throws SocketException {
    frames.setTimeout(millis);
  }

  @Override
  public int getTimeout() throws SocketException {
    return frames.getTimeout();
  }

  @Override
  public void sendHeader() throws IOException {
    frames.sendHeader();
  }

  @Override
  public void initialize(AMQConnection connection) {
    frames.initialize(connection);
  }

  @Override
  public void startProcessing() {
    frames.startProcessing();
  }

  @Override
  public void finishConnectionNegotiation() {
    frames.finishConnectionNegotiation();
  }

  /**
   * AMQP cannot split a message's headers, so RabbitMQ sends them in one frame even where {@code
   * x-death} has taken them past the agreed size. The client would close the connection over that.
   */
  @Override
  public void setFrameMax(int bytes) {
    frames.setFrameMax(Math.max(bytes, RelaySettings.LARGEST_MESSAGE));
  }

  @Override
  public void writeFrame(Frame frame) throws IOException {
    frames.writeFrame(frame);
  }

  @Override
  public void flush(WriteListener listener) throws IOException {
    frames.flush(listener);
  }

  @Override
  public void close() {
    frames.close();
  }

  @Override
  public InetAddress getLocalAddress() {
    return frames.getLocalAddress();
  }

  @Override
  public int getLocalPort() {
    return frames.getLocalPort();
  }

  @Override
  public InetAddress getAddress() {
    return frames.getAddress();
  }

  @Override
  public int getPort() {
    return frames.getPort();
  }
}
