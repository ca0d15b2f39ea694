package io.amqprelay.harness;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedInputStream;
import java.io.ByteArrayOutputStream;
import java.io.DataInputStream;
import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import java.net.SocketException;

/** A TCP connection to a port on loopback, as bytes. A read fails after 30 s of silence. */
public class SocketClient implements AutoCloseable {
  private final Socket socket;
  private final DataInputStream in;

  public SocketClient(int port) {
    socket = Unchecked.get(() -> new Socket(InetAddress.getLoopbackAddress(), port));
    Unchecked.run(() -> socket.setTcpNoDelay(true));
    Unchecked.run(() -> socket.setSoTimeout(30_000));
    in = new DataInputStream(new BufferedInputStream(Unchecked.get(socket::getInputStream)));
  }

  public static byte[] join(byte[]... parts) {
    var joined = new ByteArrayOutputStream();
    for (byte[] part : parts) {
      joined.writeBytes(part);
    }
    return joined.toByteArray();
  }

  /** The port at this end, by which the relay's log names the connection. */
  public final int ownPort() {
    return socket.getLocalPort();
  }

  public final void write(byte[] bytes) {
    Unchecked.run(() -> socket.getOutputStream().write(bytes));
  }

  public final void write(String text) {
    write(text.getBytes(UTF_8));
  }

  public final void endOutput() {
    Unchecked.run(socket::shutdownOutput);
  }

  public final byte[] read(int count) {
    byte[] bytes = new byte[count];
    Unchecked.run(() -> in.readFully(bytes));
    return bytes;
  }

  /** The next line, with its ending. */
  public final String readLine() {
    var line = new ByteArrayOutputStream();
    for (int last = 0; last != '\n'; line.write(last)) {
      last = Unchecked.get(in::readUnsignedByte);
    }
    return line.toString(UTF_8);
  }

  /** All that comes until the other side closes or resets the connection. */
  public final String readToEnd() {
    var rest = new ByteArrayOutputStream();
    try {
      in.transferTo(rest);
    } catch (SocketException reset) {
      // A server that closes with unread input resets.
    } catch (IOException e) {
      throw new AssertionError("the connection is still open", e);
    }
    return rest.toString(UTF_8);
  }

  @Override
  public final void close() {
    Unchecked.run(socket::close);
  }
}
