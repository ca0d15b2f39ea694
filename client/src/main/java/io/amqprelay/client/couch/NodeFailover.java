package io.amqprelay.client.couch;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import io.amqprelay.client.connect.Endpoint;
import io.amqprelay.client.connect.NodeRotation;
import java.io.IOException;
import java.net.ConnectException;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BiFunction;
import java.util.function.Predicate;
import org.apache.http.HttpResponse;
import org.apache.http.client.config.RequestConfig;
import org.apache.http.client.methods.HttpRequestBase;

/**
 * Chooses the node of CouchDB that gets a request, and tries the next node where that is safe.
 * Thread-safe.
 */
final class NodeFailover {

  /**
   * The timeout of a query at the other nodes, once one node has called its database missing. That
   * node is usually right.
   */
  private static final int RECHECK_MILLIS = 3_000;

  private final Endpoint endpoint;
  private final NodeRotation nodes;
  private final boolean forQueries;
  private final CouchFailures failures;
  private final Predicate<Endpoint.Node> timesOut;

  /** {@code timesOut} asks a node for its version, and says whether the node was silent. */
  NodeFailover(
      Endpoint endpoint,
      NodeRotation nodes,
      boolean forQueries,
      CouchFailures failures,
      Predicate<Endpoint.Node> timesOut) {
    this.endpoint = endpoint;
    this.nodes = nodes;
    this.forQueries = forQueries;
    this.failures = failures;
    this.timesOut = timesOut;
  }

  /**
   * Tries the nodes in turn. A node that is back with an empty disk has no database for a while, so
   * "no such database" counts only from most nodes, or from half if the others cannot be reached.
   */
  HttpResponse send(
      HttpRequestBase request, BiFunction<Endpoint.Node, HttpRequestBase, HttpResponse> sendTo) {
    List<Endpoint.Node> withoutDatabase = new ArrayList<>();
    CouchException missing = null;
    CouchException unreachable = null;
    for (Endpoint.Node node : nodes.inOrder()) {
      try {
        HttpResponse response = sendTo.apply(node, request);
        withoutDatabase.forEach(this::leave);
        return response;
      } catch (CouchException e) {
        if (e.isMissingDatabase()) {
          withoutDatabase.add(node);
          if (2 * withoutDatabase.size() > endpoint.nodes().size()) {
            throw e;
          }
          missing = e;
          if (forQueries) {
            request.setConfig(
                RequestConfig.copy(request.getConfig()).setSocketTimeout(RECHECK_MILLIS).build());
          }
          continue;
        }
        // A node that is cut off from the others answers 202 or 5xx.
        if (e.isTimeout() || e.status() == 202 || e.status() >= 500) {
          findSilentNodes();
          leave(node);
        } else if (e.status() == 0) {
          leave(node);
        }
        boolean recheckIsLate = forQueries && missing != null && e.isTimeout();
        if (!recheckIsLate && !mayRepeat(request, e)) {
          throw e;
        }
        unreachable = e;
      }
    }
    if (2 * withoutDatabase.size() == endpoint.nodes().size()) {
      throw requireNonNull(missing);
    }
    CouchException last = requireNonNull(unreachable);
    if (missing != null) {
      String message =
          "%s: only %s answers, which cannot tell alone that a database does not exist; the other nodes cannot be reached"
              .formatted(
                  failures.server(),
                  withoutDatabase.stream().map(String::valueOf).collect(joining(",")));
      throw new CouchException(0, "", message, last.getCause());
    }
    throw last.getCause() instanceof IOException cause
        ? failures.unanswered(failures.server(), cause)
        : last;
  }

  private void leave(Endpoint.Node node) {
    if (!forQueries) {
      nodes.leave(node);
    }
  }

  /**
   * A silent node makes the others fail too, and each request to that node would wait out its
   * timeout.
   */
  private void findSilentNodes() {
    if (forQueries || endpoint.nodes().size() == 1) {
      return;
    }
    for (Endpoint.Node node : endpoint.nodes()) {
      if (!nodes.isSilent(node) && timesOut.test(node)) {
        nodes.noteSilent(node);
      }
    }
  }

  /**
   * A write that may have arrived is not repeated here: the caller must learn that the outcome is
   * unknown.
   */
  private boolean mayRepeat(HttpRequestBase request, CouchException failure) {
    String method = request.getMethod();
    boolean isRead =
        forQueries ? method.matches("GET|POST") && !failure.isTimeout() : method.equals("GET");
    return failure.getCause() instanceof ConnectException || (isRead && failure.status() == 0);
  }
}
