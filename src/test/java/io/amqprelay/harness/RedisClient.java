package io.amqprelay.harness;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.List;
import java.util.stream.IntStream;

/** A client of Redis's second protocol version, which shares no code with the relay's. */
public final class RedisClient extends SocketClient {
  RedisClient(int port) {
    super(port);
  }

  /** A command on the wire. Each word is bytes, or else is sent as its text. */
  public static byte[] command(Object... words) {
    byte[] command = ("*" + words.length + "\r\n").getBytes(UTF_8);
    for (Object word : words) {
      byte[] bytes = word instanceof byte[] raw ? raw : word.toString().getBytes(UTF_8);
      byte[] size = ("$" + bytes.length + "\r\n").getBytes(UTF_8);
      command = join(command, size, bytes, new byte[] {'\r', '\n'});
    }
    return command;
  }

  public Object call(Object... words) {
    write(command(words));
    return reply();
  }

  /** The next reply or message: a String, a Long, bytes, null or a List of those. */
  public Object reply() {
    String line = readLine().strip();
    String rest = line.substring(1);
    return switch (line.charAt(0)) {
      case '+' -> rest;
      case ':' -> Long.valueOf(rest);
      case '$' -> rest.equals("-1") ? null : bulk(Integer.parseInt(rest));
      case '*' -> IntStream.range(0, Integer.parseInt(rest)).mapToObj(n -> reply()).toList();
      default -> throw new IllegalStateException("Redis says " + line);
    };
  }

  /** The data of the next message to this subscriber. */
  public byte[] message() {
    List<?> parts = (List<?>) reply();
    return (byte[]) parts.get(parts.size() - 1);
  }

  private byte[] bulk(int size) {
    byte[] bytes = read(size);
    readLine();
    return bytes;
  }
}
