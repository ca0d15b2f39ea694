package io.amqprelay.gateways.durable;

import com.rabbitmq.client.Channel;
import com.rabbitmq.client.Delivery;
import com.rabbitmq.client.Envelope;
import com.rabbitmq.client.ShutdownSignalException;
import io.amqprelay.client.concurrent.Deadline;
import io.amqprelay.client.concurrent.MemoryBudget;
import io.amqprelay.client.concurrent.MemoryLimiter.Account;
import io.amqprelay.client.connect.ErrorState;
import io.amqprelay.client.connect.RebindSchedule;
import io.amqprelay.client.connect.ServerException;
import io.amqprelay.gateways.GatewayContext;
import io.amqprelay.gateways.GatewayErrors;
import io.amqprelay.gateways.ReconnectingConnection;
import io.amqprelay.relay.amqp.AmqpConnection;
import io.amqprelay.relay.amqp.QueueUnavailableException;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Consumes the queues of one gateway's durable subscriptions. Each has a channel and a prefetch of
 * its own, so one that is silent holds up no other.
 */
public final class SubscriptionConsumer implements AutoCloseable {
  private static final Logger log = LoggerFactory.getLogger(SubscriptionConsumer.class);
  private static final int PREFETCH = 16;

  /** How many queues are asked about in one go. */
  private static final int BATCH = 100;

  private final GatewayContext gateway;
  private final SubscriptionRegistry registry;
  private final DeliveryDispatcher dispatcher;
  private final ReconnectingConnection broker;
  private final Runnable wake;
  private final ErrorState deliveryError;
  private final ErrorState retryError;
  private volatile boolean closed;

  /**
   * By token. Entries outlast a connection, so that an ended subscription's queue is still deleted.
   */
  private final Map<String, ConsumerChannel> consumers = new ConcurrentHashMap<>();

  private final RebindSchedule<String> rebinds = new RebindSchedule<>(BATCH);

  public SubscriptionConsumer(SubscriptionRegistry registry, DeliveryDispatcher dispatcher) {
    this.gateway = dispatcher.gateway();
    this.registry = registry;
    this.dispatcher = dispatcher;
    deliveryError = new ErrorState(gateway.label() + " deliveries");
    retryError = new ErrorState(gateway.label() + " retries");
    broker = new ReconnectingConnection(gateway.broker(), gateway.label() + " deliveries");
    wake = broker::wake;
    registry.watch(wake);
    broker.start(
        () -> !consumers.isEmpty() || !registry.of(gateway.name()).isEmpty(),
        connection -> () -> reconcile(connection));
  }

  private void reconcile(AmqpConnection connection) {
    for (ConsumerChannel consumer : List.copyOf(consumers.values())) {
      String token = consumer.token;
      if (registry.hasEnded(token)) {
        connection.close(consumer.channel);
        // This relay may have declared it again before it heard of the end.
        try {
          SubscriptionQueues.delete(connection, token);
          consumers.remove(token);
        } catch (QueueUnavailableException e) {
          log.debug("the queue of an ended subscription is deleted when its node is back", e);
        }
      }
    }
    List<SubscriptionDocument> unserved =
        registry.of(gateway.name()).stream()
            .filter(subscription -> !unservedTokens(subscription).isEmpty())
            .toList();
    if (!unserved.isEmpty()) {
      declareDelayQueues(connection);
      consumeAll(connection, unserved);
    }
    rebind(connection);
  }

  private void declareDelayQueues(AmqpConnection connection) {
    try {
      SubscriptionQueues.declareDelayQueues(connection, gateway);
      retryError.clear();
    } catch (QueueUnavailableException e) {
      // First attempts do not pass through these queues.
      retryError.report(e);
    }
  }

  private void consumeAll(AmqpConnection connection, List<SubscriptionDocument> subscriptions) {
    List<String> queues =
        subscriptions.stream().map(it -> SubscriptionQueues.of(it.token())).toList();
    boolean failed = false;
    for (int i = 0; i < queues.size(); i++) {
      try {
        if (i % BATCH == 0) {
          connection.queues().inspectAhead(queues.subList(i, Math.min(i + BATCH, queues.size())));
        }
        SubscriptionDocument subscription = subscriptions.get(i);
        unservedTokens(subscription).forEach(token -> consume(connection, subscription, token));
      } catch (ServerException e) {
        connection.checkOpen();
        deliveryError.report(e);
        failed = true;
      }
    }
    if (!failed) {
      deliveryError.clear();
    }
  }

  private void rebind(AmqpConnection connection) {
    for (String token : rebinds.due(consumers.keySet())) {
      ConsumerChannel consumer = consumers.get(token);
      SubscriptionDocument latest = consumer == null || consumer.broken ? null : consumer.latest();
      if (consumer != null && latest != null) {
        try {
          SubscriptionQueues.declare(connection, gateway, latest);
        } catch (ServerException e) {
          // The next reconcile tries it again, and reports the cause.
          consumer.broken = true;
        }
      }
    }
  }

  private List<String> unservedTokens(SubscriptionDocument subscription) {
    return subscription.tokens().stream()
        .filter(token -> !isServed(token) && !registry.hasEnded(token))
        .toList();
  }

  private boolean isServed(String token) {
    ConsumerChannel consumer = consumers.get(token);
    return consumer != null
        && consumer.channel.isOpen()
        && !(consumer.broken && consumer.retryAfter.passed());
  }

  private void consume(AmqpConnection connection, SubscriptionDocument subscription, String token) {
    ConsumerChannel old = consumers.get(token);
    if (old != null) {
      connection.close(old.channel);
    }
    Account memory = old == null ? gateway.newAccount(MemoryBudget.DURABLE_DELIVERIES) : old.memory;
    ConsumerChannel consumer =
        new ConsumerChannel(subscription.documentId(), token, connection.channel(), memory);
    consumers.put(token, consumer);
    try {
      SubscriptionQueues.declare(connection, gateway, subscription);
      connection.call(consumer.channel, consumer::start);
    } catch (ServerException e) {
      consumer.broken = true;
      throw e;
    }
  }

  private final class ConsumerChannel {
    final String documentId;
    final String token;
    final Channel channel;
    final Account memory;

    /** Keeps a fault that recurs at once from making a busy loop. */
    final Deadline retryAfter = Deadline.in(Duration.ofSeconds(2));

    /** The channel is to be closed, which gives back what it holds, and opened anew. */
    volatile boolean broken;

    ConsumerChannel(String documentId, String token, Channel channel, Account memory) {
      this.memory = memory;
      this.documentId = documentId;
      this.token = token;
      this.channel = channel;
    }

    @Nullable SubscriptionDocument latest() {
      return registry.latest(documentId, token);
    }

    String start(Channel on) throws IOException {
      on.basicQos(PREFETCH);
      return on.basicConsume(
          SubscriptionQueues.of(token), false, this::handle, tag -> broken = true);
    }

    private void handle(String consumerTag, Delivery received) {
      Envelope envelope = received.getEnvelope();
      if (closed) {
        return;
      }
      try {
        SubscriptionDocument latest = latest();
        PendingDelivery delivery =
            latest == null
                ? null
                : PendingDelivery.of(
                    latest, envelope, received.getProperties(), received.getBody());
        if (delivery == null) {
          settled(envelope, null);
        } else {
          var unused =
              dispatcher.dispatch(delivery, memory).whenComplete((done, e) -> settled(envelope, e));
        }
      } catch (RuntimeException e) {
        settled(envelope, e);
      }
    }

    private void settled(Envelope envelope, @Nullable Throwable failure) {
      if (failure != null && closed) {
        return;
      } else if (failure != null) {
        broken = true;
        deliveryError.report(GatewayErrors.reason(failure));
        return;
      }
      try {
        channel.basicAck(envelope.getDeliveryTag(), false);
      } catch (IOException | ShutdownSignalException channelClosed) {
        broken = true;
      }
    }
  }

  public @Nullable String error() {
    String cause = broker.error();
    return cause == null ? deliveryError.cause() : cause;
  }

  @Override
  public void close() {
    closed = true;
    registry.unwatch(wake);
    broker.close();
    consumers.values().forEach(consumer -> consumer.memory.close());
  }
}
