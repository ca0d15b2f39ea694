package io.amqprelay.relay.server;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;

/** Which of a server's nodes is in use. It stays at one until that fails. Thread-safe. */
public final class NodeRotation {
  private final List<Endpoint.Node> nodes;
  private int current;

  public NodeRotation(Endpoint endpoint) {
    nodes = endpoint.nodes();
  }

  public synchronized Endpoint.Node current() {
    return nodes.get(current);
  }

  /** All nodes in the order in which to try them, the one in use first. */
  public synchronized List<Endpoint.Node> inOrder() {
    List<Endpoint.Node> rotated = new ArrayList<>(nodes);
    Collections.rotate(rotated, -current);
    return rotated;
  }

  /** Moves on to the next node, unless another failure at this one has done so already. */
  public synchronized void leave(Endpoint.Node failed) {
    if (failed.equals(current())) {
      current = (current + 1) % nodes.size();
    }
  }
}
