package io.amqprelay.relay.session;

import com.rabbitmq.client.AMQP;
import io.amqprelay.config.QueueSpec;
import io.amqprelay.relay.amqp.AmqpConnection;
import io.amqprelay.relay.amqp.BrokerException;
import io.amqprelay.relay.concurrent.Deadline;
import java.time.Duration;
import java.util.Map;
import java.util.function.Supplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The exclusive queue whose owner is the leader. Thread-safe. */
final class LeaderLock {
  private static final Logger log = LoggerFactory.getLogger(LeaderLock.class);

  /** A follower tries this often anyway, in case the marker exchange outlives the queue. */
  private static final Duration RETRY_INTERVAL = Duration.ofSeconds(30);

  private final String name;
  private final AmqpConnection main;
  private final Supplier<AmqpConnection> declarations;
  private Deadline nextAttempt = Deadline.in(RETRY_INTERVAL);
  private volatile boolean held;

  LeaderLock(String installation, AmqpConnection main, Supplier<AmqpConnection> declarations) {
    this.name = QueueSpec.INTERNAL_PREFIX + "lead:" + installation;
    this.main = main;
    this.declarations = declarations;
  }

  boolean held() {
    return held && main.isOpen();
  }

  /**
   * Each refused attempt is an error in the broker's log. So followers watch a marker instead: an
   * exchange of the same name that is bound to the queue, and deletes itself with it.
   */
  synchronized boolean contend() {
    if (!held && (nextAttempt.passed() || !markerExists())) {
      nextAttempt = Deadline.in(RETRY_INTERVAL);
      take();
    }
    return held();
  }

  private boolean markerExists() {
    return declarations
        .get()
        .unlessMissing(channel -> channel.exchangeDeclarePassive(name))
        .isPresent();
  }

  private void take() {
    try {
      main.call(channel -> channel.queueDeclare(name, false, true, false, Map.of()));
    } catch (BrokerException e) {
      if (e.code() == AMQP.RESOURCE_LOCKED) {
        return;
      }
      throw e;
    }
    held = true;
    // Nothing is sent to the queue. Its consumer hears if somebody deletes it.
    main.call(
        main.channel(),
        channel -> {
          channel.exchangeDeclare(name, "fanout", false, true, true, Map.of());
          channel.queueBind(name, name, "");
          return channel.basicConsume(name, true, (tag, delivery) -> {}, tag -> held = false);
        });
    log.info("this relay is the leader");
  }
}
