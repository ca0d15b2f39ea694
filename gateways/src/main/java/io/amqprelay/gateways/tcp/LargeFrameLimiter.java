package io.amqprelay.gateways.tcp;

import io.amqprelay.client.concurrent.MemoryLimiter.Account;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.Set;

/**
 * Gives a few connections at a time a permit to read a large frame, first come first served.
 * Without it, each of thousands could hold most of one. Owned by the server's thread.
 */
final class LargeFrameLimiter {
  private final Account memory;
  private final int frameBytes;
  private final Set<TcpConnection> holders = new HashSet<>();
  private final Set<TcpConnection> waiting = new LinkedHashSet<>();

  LargeFrameLimiter(Account memory, int frameBytes) {
    this.memory = memory;
    this.frameBytes = frameBytes;
  }

  /** Whether the client has a permit. If not, its reading is turned on when it gets one. */
  boolean tryAcquire(TcpConnection client) {
    if (!holders.contains(client)) {
      waiting.add(client);
      grantPermits();
    }
    return holders.contains(client);
  }

  /** Gives up the client's permit, or its place in the queue, if it has one. */
  void release(TcpConnection client) {
    waiting.remove(client);
    if (holders.remove(client)) {
      memory.release(frameBytes);
      grantPermits();
    }
  }

  private void grantPermits() {
    while (!waiting.isEmpty() && memory.tryAcquireAtLeastOne(frameBytes)) {
      TcpConnection next = waiting.iterator().next();
      waiting.remove(next);
      holders.add(next);
      next.read(true);
    }
  }

  boolean isContended(TcpConnection client) {
    return !waiting.isEmpty() && holders.contains(client);
  }
}
