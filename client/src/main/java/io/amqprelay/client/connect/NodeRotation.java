package io.amqprelay.client.connect;

import io.amqprelay.client.concurrent.Deadline;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * Which of a server's nodes is in use. A node stays in use until a request to it fails.
 * Thread-safe.
 */
public final class NodeRotation {
  private static final Duration SILENCE_REMEMBERED = Duration.ofSeconds(30);

  private final List<Endpoint.Node> nodes;
  private final Map<Endpoint.Node, Deadline> silentUntil = new HashMap<>();
  private int current;

  public NodeRotation(Endpoint endpoint) {
    nodes = endpoint.nodes();
  }

  public synchronized Endpoint.Node current() {
    return nodes.get(current);
  }

  /** All nodes in the order in which to try them, the one in use first, silent ones last. */
  public synchronized List<Endpoint.Node> inOrder() {
    List<Endpoint.Node> rotated = new ArrayList<>(nodes);
    Collections.rotate(rotated, -current);
    rotated.subList(1, rotated.size()).sort(Comparator.comparing(this::isSilent));
    return rotated;
  }

  /** The node takes connections and does not answer, so for a while the others come first. */
  public synchronized void noteSilent(Endpoint.Node node) {
    silentUntil.put(node, Deadline.in(SILENCE_REMEMBERED));
  }

  public synchronized boolean isSilent(Endpoint.Node node) {
    Deadline until = silentUntil.get(node);
    return until != null && !until.passed();
  }

  /** Moves on to the next node, unless another failure at the failed node has done so already. */
  public synchronized void leave(Endpoint.Node failed) {
    if (failed.equals(current())) {
      int step = 1;
      while (step < nodes.size() - 1 && isSilent(nodes.get((current + step) % nodes.size()))) {
        step++;
      }
      current = (current + step) % nodes.size();
    }
  }
}
