package io.amqprelay.gateways.miniojn;

import com.fasterxml.jackson.databind.JsonNode;
import io.amqprelay.client.concurrent.DaemonThreads;
import io.amqprelay.client.connect.ReconnectLoop;
import io.amqprelay.gateways.Address;
import io.amqprelay.gateways.plugin.Message;
import io.amqprelay.gateways.plugin.Report;
import io.amqprelay.message.json.Fields;
import io.amqprelay.message.json.Json;
import java.io.EOFException;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.nio.channels.SocketChannel;
import java.util.Optional;

/**
 * Registers the gateway with a name server, and tries until that has answered: it may start later
 * than this, even in the same relay. Clients are served meanwhile.
 */
final class NameRegistration {
  private static final int TIMEOUT_MILLIS = 5_000;

  private final String name;
  private final Address nameServer;
  private final Address listen;
  private final ReconnectLoop loop;
  private final Thread thread;

  private NameRegistration(String name, Address nameServer, Address listen, Report report) {
    this.name = name;
    this.nameServer = nameServer;
    this.listen = listen;
    String failed = "cannot register with the name server " + nameServer + ": ";
    loop = new ReconnectLoop(e -> report.waiting(failed + e.getMessage()), report::running);
    thread = DaemonThreads.create("miniojn-registration", () -> loop.run(this::register));
  }

  /** The registration that the options ask for, if they do. */
  static Optional<NameRegistration> read(Fields options, Address listen, Report report) {
    String name = options.name("name");
    boolean hasServer = options.value("name-server") != null;
    if (name == null && !hasServer) {
      return Optional.empty();
    }
    if (name == null || name.isEmpty() || !hasServer) {
      throw options.error(hasServer ? "name" : "name-server", "is needed too, to register a name");
    }
    if (name.equals(JsonCodec.SUBSCRIBE)) {
      throw options.error("name", "cannot be asked for; choose another");
    }
    Address nameServer = Address.read(options, "name-server", NameServer.PORT);
    return Optional.of(new NameRegistration(name, nameServer, listen, report));
  }

  void start() {
    thread.start();
  }

  void stop() {
    loop.close();
    thread.interrupt();
  }

  /** {@code name_set} has no reply, so the answer to a {@code name_get} behind it is the proof. */
  private void register() {
    // A channel's socket, since an interrupt ends its calls.
    try (SocketChannel channel = SocketChannel.open();
        Socket socket = channel.socket()) {
      InetSocketAddress target = nameServer.resolve();
      if (target.isUnresolved()) {
        throw new IOException("unknown host");
      }
      socket.connect(target, TIMEOUT_MILLIS);
      socket.setSoTimeout(TIMEOUT_MILLIS);
      JsonNode server =
          Json.object().put("name", name).put("ip", ownAddress(socket)).put("port", listen.port());
      socket.getOutputStream().write(frame(NameServer.SET, server));
      socket.getOutputStream().write(frame(NameServer.GET, server.get("name")));
      if (socket.getInputStream().read() < 0) {
        throw new EOFException("it closed the connection");
      }
      loop.succeeded();
      loop.close();
    } catch (IOException e) {
      throw new UncheckedIOException(e.getMessage(), e);
    }
  }

  /** A gateway that listens on every interface gives the one that reaches the name server. */
  private String ownAddress(Socket socket) throws IOException {
    InetAddress bound = InetAddress.getByName(listen.host());
    return (bound.isAnyLocalAddress() ? socket.getLocalAddress() : bound).getHostAddress();
  }

  private static byte[] frame(String topic, JsonNode data) {
    return NameServer.CODEC.encode(Message.json(topic, data)).orElseThrow();
  }
}
