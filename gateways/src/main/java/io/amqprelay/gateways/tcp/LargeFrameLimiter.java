package io.amqprelay.gateways.tcp;

import java.util.HashSet;
import java.util.Iterator;
import java.util.LinkedHashSet;
import java.util.Set;

/**
 * Lets a few connections at a time read a large frame, first come first served. Without it, each of
 * thousands could hold most of one. Owned by the server's thread.
 */
final class LargeFrameLimiter {
  private final int most;
  private final Set<TcpConnection> holders = new HashSet<>();
  private final Set<TcpConnection> waiting = new LinkedHashSet<>();

  LargeFrameLimiter(int most) {
    this.most = most;
  }

  /**
   * Whether the client has a turn. If not, it is told to {@link TcpConnection#read} when it gets
   * one.
   */
  boolean take(TcpConnection client) {
    if (holders.size() < most) {
      holders.add(client);
    } else if (!holders.contains(client)) {
      waiting.add(client);
    }
    return holders.contains(client);
  }

  /** Gives up the client's turn, or its place in the line, if it has one. */
  void release(TcpConnection client) {
    waiting.remove(client);
    if (holders.remove(client) && !waiting.isEmpty()) {
      Iterator<TcpConnection> line = waiting.iterator();
      TcpConnection next = line.next();
      line.remove();
      holders.add(next);
      next.read(true);
    }
  }

  boolean keepsOthersWaiting(TcpConnection client) {
    return !waiting.isEmpty() && holders.contains(client);
  }
}
