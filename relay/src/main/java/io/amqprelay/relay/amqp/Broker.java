package io.amqprelay.relay.amqp;

import com.rabbitmq.client.Address;
import com.rabbitmq.client.Connection;
import com.rabbitmq.client.ConnectionFactory;
import com.rabbitmq.client.MetricsCollector;
import com.rabbitmq.client.ShutdownSignalException;
import com.rabbitmq.client.impl.AMQConnection;
import com.rabbitmq.client.impl.ConnectionParams;
import com.rabbitmq.client.impl.ForgivingExceptionHandler;
import com.rabbitmq.client.impl.FrameHandler;
import io.amqprelay.client.concurrent.DaemonThreads;
import io.amqprelay.client.connect.Endpoint;
import io.amqprelay.client.connect.NodeRotation;
import io.amqprelay.client.connect.ServerException;
import io.amqprelay.client.connect.TlsTrust;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.TimeoutException;
import java.util.function.IntSupplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A RabbitMQ server or cluster, and how to log in to it. New connections go to one node until that
 * fails. Brokers with the same address and login are equal. Thread-safe.
 */
public final class Broker {
  private static final Logger log = LoggerFactory.getLogger(Broker.class);

  private static final Duration CALL_TIMEOUT = Duration.ofMinutes(1);

  private final Endpoint endpoint;
  private final AmqpParameters parameters;
  private final TlsTrust trust;
  private final NodeRotation nodes;

  public Broker(Endpoint endpoint, TlsTrust trust) {
    this.endpoint = endpoint;
    parameters = AmqpParameters.read(endpoint.parameters());
    Path caFile = parameters.caFile();
    this.trust = caFile == null || !endpoint.tls() ? trust : new TlsTrust(caFile).checked();
    nodes = new NodeRotation(endpoint);
  }

  public Endpoint endpoint() {
    return endpoint;
  }

  /**
   * Connects to the first node that accepts.
   *
   * @param purpose shown as the connection's name in the broker
   * @param largestBody in bytes; a larger body is skipped, see {@link AmqpConnection#skippedBytes}
   */
  public AmqpConnection open(String purpose, IntSupplier largestBody) {
    return open(purpose, largestBody, CALL_TIMEOUT);
  }

  /** The same, with the time after which an unanswered call closes the connection. */
  public AmqpConnection open(String purpose, IntSupplier largestBody, Duration callTimeout) {
    ConnectionFactory factory =
        new ConnectionFactory() {
          @Override
          protected AMQConnection createConnection(
              ConnectionParams params, FrameHandler frames, MetricsCollector metrics) {
            return super.createConnection(
                params, new GuardedFrameHandler(frames, largestBody), metrics);
          }
        };
    configure(factory);
    factory.setChannelRpcTimeout((int) callTimeout.toMillis());
    List<BrokerException> failures = new ArrayList<>();
    for (Endpoint.Node node : nodes.inOrder()) {
      try {
        return connect(factory, node, purpose);
      } catch (IOException | TimeoutException | ShutdownSignalException e) {
        log.debug("the node {} gives no connection", node, e);
        nodes.leave(node);
        failures.add(BrokerException.of(toString(), e));
      }
    }
    // A refusal, such as that of a login, says more than another node's silence.
    throw failures.stream().filter(it -> it.code() != 0).findFirst().orElse(failures.get(0));
  }

  private AmqpConnection connect(ConnectionFactory factory, Endpoint.Node node, String purpose)
      throws IOException, TimeoutException {
    Connection connection =
        factory.newConnection(
            new SameThreadExecutor(),
            List.of(new Address(node.host(), node.port())),
            "amqp-relay " + purpose);
    connection.addShutdownListener(
        reason -> {
          if (!reason.isInitiatedByApplication()) {
            nodes.leave(node);
          }
        });
    AmqpConnection opened = new AmqpConnection(connection, toString(), node);
    if (opened.product().startsWith("LavinMQ")) {
      opened.close();
      throw new ServerException(
          ("the broker at %s is %s, which the relay cannot use: it has no quorum queues, and does"
                  + " not tell a stream from another queue; give the URL of a RabbitMQ")
              .formatted(node, opened.product()));
    }
    return opened;
  }

  private void configure(ConnectionFactory factory) {
    Endpoint.Login login = endpoint.login();
    if (login != null) {
      factory.setUsername(login.user());
      factory.setPassword(login.password());
    }
    if (!endpoint.path().isEmpty()) {
      factory.setVirtualHost(Endpoint.decode(endpoint.path().substring(1)));
    }
    if (endpoint.tls()) {
      factory.useSslProtocol(trust.context());
      factory.enableHostnameVerification();
    }
    // The client's own recovery misses cancels and channel errors, and drops stale acks silently.
    factory.setAutomaticRecoveryEnabled(false);
    factory.setRequestedHeartbeat(parameters.heartbeatSeconds());
    factory.setConnectionTimeout(parameters.connectMillis());
    factory.setMaxInboundMessageBodySize(Integer.MAX_VALUE);
    factory.setThreadFactory(work -> DaemonThreads.create("amqp", work));
    factory.setExceptionHandler(
        new ForgivingExceptionHandler() {
          @Override
          public void handleUnexpectedConnectionDriverException(Connection lost, Throwable cause) {
            log.debug("a connection failed; its owner reports that", cause);
          }
        });
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof Broker that
        && endpoint.equals(that.endpoint)
        && trust.equals(that.trust);
  }

  @Override
  public int hashCode() {
    return Objects.hash(endpoint, trust);
  }

  @Override
  public String toString() {
    return "RabbitMQ at " + endpoint;
  }
}
