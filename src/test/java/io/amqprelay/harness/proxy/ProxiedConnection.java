package io.amqprelay.harness.proxy;

import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import java.util.function.ObjIntConsumer;

/** One client's connection through a {@link TcpProxy}, with a thread for each direction. */
final class ProxiedConnection {
  private final Socket client;
  private final Socket server = new Socket();
  private final TrafficObserver observer;
  private final Consumer<ProxiedConnection> onEnd;
  private final AtomicInteger openDirections = new AtomicInteger(2);
  private volatile boolean silent;

  ProxiedConnection(Socket client, TrafficObserver observer, Consumer<ProxiedConnection> onEnd) {
    this.client = client;
    this.observer = observer;
    this.onEnd = onEnd.andThen(connection -> observer.closed());
  }

  void forward(
      InetSocketAddress address, PauseSwitch toServer, PauseSwitch toClient, Executor threads) {
    try {
      server.connect(address);
      server.setTcpNoDelay(true);
      client.setTcpNoDelay(true);
    } catch (IOException e) {
      reset();
      return;
    }
    threads.execute(() -> copy(server, client, toClient, observer::toClient));
    copy(client, server, toServer, observer::toServer);
  }

  void silence() {
    silent = true;
  }

  void reset() {
    close(client, true);
    close(server, true);
    onEnd.accept(this);
  }

  private void copy(Socket from, Socket to, PauseSwitch pause, ObjIntConsumer<byte[]> seen) {
    byte[] buffer = new byte[64 * 1024];
    try {
      int length;
      do {
        length = from.getInputStream().read(buffer);
        pause.awaitResume();
        if (silent) {
          return;
        }
        seen.accept(buffer, Math.max(length, 0));
        to.getOutputStream().write(buffer, 0, Math.max(length, 0));
      } while (length >= 0);
      to.shutdownOutput();
      if (openDirections.decrementAndGet() == 0) {
        close(client, false);
        close(server, false);
        onEnd.accept(this);
      }
    } catch (IOException | InterruptedException e) {
      if (!silent) {
        reset();
      }
    }
  }

  private static void close(Socket socket, boolean abruptly) {
    try (socket) {
      socket.setSoLinger(abruptly, 0);
    } catch (IOException alreadyClosed) {
      // Both directions and the test may end a connection at the same moment.
    }
  }
}
