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
import io.amqprelay.relay.concurrent.DaemonThreads;
import io.amqprelay.relay.server.Endpoint;
import io.amqprelay.relay.server.TlsTrust;
import java.io.IOException;
import java.time.Duration;
import java.util.concurrent.TimeoutException;
import java.util.function.IntSupplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A RabbitMQ server and how to log in to it. Equal brokers give equal connections. */
public record Broker(Endpoint endpoint, TlsTrust trust) {
  private static final Logger log = LoggerFactory.getLogger(Broker.class);

  /** A silent connection is given up after two of these. */
  private static final int HEARTBEAT_SECONDS = 5;

  private static final int CONNECT_MILLIS = 5_000;
  private static final Duration CALL_TIMEOUT = Duration.ofMinutes(1);

  /**
   * Connects.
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
    try {
      Address[] address =
          endpoint.nodes().stream()
              .map(node -> new Address(node.host(), node.port()))
              .toArray(Address[]::new);
      return new AmqpConnection(
          factory.newConnection(new SameThreadExecutor(), address, "amqp-relay " + purpose),
          toString());
    } catch (IOException | TimeoutException | ShutdownSignalException e) {
      throw BrokerException.of(toString(), e);
    }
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
    factory.setRequestedHeartbeat(HEARTBEAT_SECONDS);
    factory.setConnectionTimeout(CONNECT_MILLIS);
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
  public String toString() {
    return "RabbitMQ at " + endpoint;
  }
}
