package io.amqprelay.relay;

import io.amqprelay.client.concurrent.Deadline;
import io.amqprelay.client.connect.ErrorState;
import io.amqprelay.client.connect.ReconnectLoop;
import io.amqprelay.client.connect.ServerException;
import io.amqprelay.config.RelaySettings;
import io.amqprelay.message.json.ConfigException;
import io.amqprelay.relay.amqp.AmqpConnection;
import io.amqprelay.relay.amqp.Broker;
import io.amqprelay.relay.configdb.BrokerClaim;
import io.amqprelay.relay.configdb.BrokerLocation;
import io.amqprelay.relay.configdb.ConfigDocument;
import io.amqprelay.relay.reconcile.ListenerReconciler;
import io.amqprelay.relay.session.BrokerSession;
import io.amqprelay.relay.write.DatabaseWriters;
import io.amqprelay.relay.write.MessageSink;
import io.amqprelay.relay.write.RelayObserver;
import java.time.Duration;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Keeps a session with the broker, and reconciles the listeners. {@link #run} owns its state. */
final class Supervisor implements Runnable {
  private static final Duration TICK = Duration.ofMillis(250);

  /** How long the boot waits for the message database before it takes commands all the same. */
  private static final Duration FIRST_WRITE = Duration.ofSeconds(5);

  private final Installation installation;
  private final ConfigDocument config;
  private final DatabaseWriters writers;
  private final ListenerReconciler listeners;
  private final RelayObserver observer;
  private final Runnable leaderChanged;
  private final ErrorState errors = new ErrorState("listeners");
  private final ReconnectLoop loop = new ReconnectLoop(this::onFailure, errors::clear);
  private final ErrorState election = new ErrorState("election");
  private final ErrorState claimErrors = new ErrorState("the record of the broker");
  private final BrokerClaim claim;
  private boolean wasLeader;
  private volatile @Nullable ConfigException refusal;
  private volatile boolean onOwnBroker;
  private volatile @Nullable BrokerSession session;
  private volatile boolean booted;

  Supervisor(
      Installation installation,
      ConfigDocument config,
      DatabaseWriters writers,
      ListenerReconciler listeners,
      RelayObserver observer,
      Runnable leaderChanged) {
    this.installation = installation;
    this.config = config;
    this.writers = writers;
    this.listeners = listeners;
    this.observer = observer;
    this.leaderChanged = leaderChanged;
    claim = new BrokerClaim(installation.configDb());
  }

  @Override
  public void run() {

    loop.run(this::round);
  }

  /**
   * Answers a relay that asks whether this broker is still there. It runs apart from the rounds, so
   * that a slow CouchDB does not hold up the listeners. Never has more to do.
   */
  boolean checkClaim() {
    BrokerSession open = session();
    try {
      if (open != null && config.outage() == null && !claim.isSettled()) {
        RelaySettings settings = config.refresh().settings();
        // After an edit of amqp-host the session is about to be replaced.
        if (open.broker().equals(installation.broker().apply(settings))) {
          claim.claim(open.declarations(), BrokerLocation.of(open.broker(), settings));
        }
      }
      claimErrors.clear();
    } catch (ServerException e) {
      if (open != null && !open.isLost(e) && config.outage() == null) {
        claimErrors.report(e);
      }
    } catch (ConfigException e) {
      refusal = e;
      loop.wake();
    }
    return false;
  }

  private void admit(Broker broker, AmqpConnection connection) {
    try {
      claim.admit(connection, BrokerLocation.of(broker, config.current().settings()));
    } catch (ConfigException e) {
      refusal = e;
      throw e;
    }
    if (!onOwnBroker) {
      onOwnBroker = true;
      leaderChanged.run();
    }
  }

  /** Stores and acks what is held, and then has the relay end with the reason. */
  private void leave(ConfigException reason) {
    onOwnBroker = false;
    leaderChanged.run();
    BrokerSession last = session;
    if (last != null) {
      drop(last);
    }
    config.refuse(reason);
    loop.close();
  }

  /** Starts the next round early. Never blocks. */
  void wake() {
    loop.wake();
  }

  private void onFailure(RuntimeException failure) {
    ConfigException reason = refusal;
    if (reason != null) {
      leave(reason);
      return;
    }
    errors.report(failure);
    noteLeaderChange();
    listeners.applyConfig(false);
  }

  private void round() {
    ConfigException reason = refusal;
    if (reason != null) {
      throw reason;
    }
    RelaySettings settings = config.current().settings();
    MessageSink sink = writers.sinkFor(settings.messageDb());
    BrokerSession last = session;
    BrokerSession open = connect(installation.broker().apply(settings));
    noteLeaderChange();
    // Reopens that connection if it was lost, so that a failure is reported once and not by each
    // listener.
    open.declarations();
    if (open != last) {
      open.contend();
    }
    noteLeaderChange();
    Optional.ofNullable(open.noLeader()).ifPresentOrElse(election::report, election::clear);
    if (!booted) {
      Deadline.in(FIRST_WRITE).await(() -> sink.ready() || sink.problem() != null);
    }
    listeners.reconcile(open);
    if (!booted) {
      listeners.awaitSteps();
      booted = true;
    }

    loop.succeeded();
    loop.sleep(TICK);
  }

  private BrokerSession connect(Broker broker) {
    BrokerSession old = session;
    if (old != null && old.main().isOpen() && old.broker().equals(broker) && !old.wasReplaced()) {
      return old;
    }
    if (old != null) {
      boolean lost = !old.main().isOpen();
      drop(old);
      if (lost) {
        old.main().checkOpen();
      }
    }
    BrokerSession opened =
        new BrokerSession(
            broker,
            installation.configDb().name(),
            this::largestBody,
            loop::wake,
            connection -> admit(broker, connection));
    opened.main().onClose(loop::wake);
    session = opened;
    if (booted) {
      observer.reconnected();
    }
    return opened;
  }

  private void drop(BrokerSession old) {
    if (old.main().isOpen()) {
      listeners.finish(Deadline.in(Duration.ofSeconds(5)));
      listeners.ackAllDone();
    }
    session = null;
    old.close();
  }

  private int largestBody() {
    return BrokerSession.largestBody(config.current().settings());
  }

  private void noteLeaderChange() {
    if (isLeader() != wasLeader) {
      wasLeader = !wasLeader;
      leaderChanged.run();
    }
  }

  boolean isLeader() {
    BrokerSession open = session;
    return open != null && open.isLeader();
  }

  /** Why no relay is known to lead; null while one does. */
  @Nullable String noLeader() {
    BrokerSession open = session();
    return open == null ? "no leader is known without a connection to RabbitMQ" : open.noLeader();
  }

  /** Null while there is none that is open. */
  @Nullable BrokerSession session() {
    BrokerSession last = session;
    return last != null && last.main().isOpen() ? last : null;
  }

  /** Whether it has found its broker to be the config database's own, and no other since. */
  boolean isOnOwnBroker() {
    return onOwnBroker;
  }

  /** Whether every listener has been tried once. */
  boolean booted() {
    return booted;
  }

  @Nullable String outage() {
    return errors.cause();
  }

  void stop() {
    loop.close();
  }
}
