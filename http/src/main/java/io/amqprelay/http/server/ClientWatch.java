package io.amqprelay.http.server;

import io.amqprelay.client.concurrent.Deadline;
import io.javalin.http.Context;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.channels.ClosedChannelException;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.channels.SocketChannel;
import java.time.Duration;
import org.eclipse.jetty.ee10.servlet.ServletContextRequest;

/**
 * Notices that a call's client has closed its connection. Jetty does not read a connection while a
 * handler runs, and so would notice only when the answer is written. Not thread-safe.
 */
final class ClientWatch {
  private static final Duration INTERVAL = Duration.ofMillis(200);

  private final SocketChannel socket;
  private Deadline next = Deadline.in(INTERVAL);

  ClientWatch(Context context) {
    socket =
        (SocketChannel)
            ServletContextRequest.getServletContextRequest(context.req())
                .getConnectionMetaData()
                .getConnection()
                .getEndPoint()
                .getTransport();
  }

  /** Throws an {@link HttpError} if the client has left. It may be called very often. */
  void check() {
    if (next.passed()) {
      if (hasLeft()) {
        throw new HttpError(503, "the client has closed its connection");
      }
      next = Deadline.in(INTERVAL);
    }
  }

  /**
   * A socket that is readable and has no bytes is at its end. A next request's bytes stay unread.
   */
  private boolean hasLeft() {
    try (Selector selector = Selector.open()) {
      socket.register(selector, SelectionKey.OP_READ);
      return selector.selectNow() > 0 && socket.socket().getInputStream().available() == 0;
    } catch (ClosedChannelException e) {
      return true;
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
