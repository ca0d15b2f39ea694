package io.amqprelay.relay;

import io.amqprelay.config.Settings;
import io.amqprelay.relay.amqp.Broker;
import io.amqprelay.relay.concurrent.Backoff;
import io.amqprelay.relay.concurrent.Deadline;
import io.amqprelay.relay.concurrent.Sleeper;
import io.amqprelay.relay.configdb.ConfigDocument;
import io.amqprelay.relay.reconcile.ListenerReconciler;
import io.amqprelay.relay.server.ErrorState;
import io.amqprelay.relay.session.BrokerSession;
import io.amqprelay.relay.write.DatabaseWriter;
import io.amqprelay.relay.write.DatabaseWriters;
import io.amqprelay.relay.write.RelayObserver;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** Keeps a session with the broker, and has the listeners tended. {@link #run} owns its state. */
final class Supervisor implements Runnable {
  private static final Duration TICK = Duration.ofMillis(250);

  /** How long the boot waits for the message database before it takes commands all the same. */
  private static final Duration FIRST_WRITE = Duration.ofSeconds(5);

  private final Installation installation;
  private final ConfigDocument config;
  private final DatabaseWriters store;
  private final ListenerReconciler listeners;
  private final RelayObserver observer;
  private final Sleeper alarm;
  private final Runnable leadChanged;
  private final ErrorState trouble = new ErrorState("listeners");
  private boolean wasLead;
  private volatile @Nullable BrokerSession session;
  private volatile boolean booted;
  private volatile boolean stopped;

  Supervisor(
      Installation installation,
      ConfigDocument config,
      DatabaseWriters store,
      ListenerReconciler listeners,
      RelayObserver observer,
      Sleeper alarm,
      Runnable leadChanged) {
    this.installation = installation;
    this.config = config;
    this.store = store;
    this.listeners = listeners;
    this.observer = observer;
    this.alarm = alarm;
    this.leadChanged = leadChanged;
  }

  @Override
  public void run() {
    Backoff backoff = new Backoff();
    while (!stopped) {
      try {
        round();
        trouble.clear();
        backoff.reset();
        alarm.sleep(TICK);
      } catch (RuntimeException e) {
        if (!stopped) {
          trouble.report(e);
          noteLead();
          listeners.follow(config.current(), false);
          new Sleeper().sleep(backoff.next());
        }
      }
    }
  }

  private void round() {
    Settings settings = config.current().settings();
    DatabaseWriter writer = store.writerFor(settings.messageDb());
    BrokerSession open = connect(installation.broker().apply(settings));
    open.contend();
    noteLead();
    if (!booted) {
      Deadline.in(FIRST_WRITE).await(() -> writer.ready() || writer.problem() != null);
    }
    listeners.tend(open);
    booted = true;
    listeners.save(open);
    store.keepWarm();
  }

  private BrokerSession connect(Broker broker) {
    BrokerSession old = session;
    if (old != null && old.main().isOpen() && old.broker().equals(broker)) {
      return old;
    }
    if (old != null) {
      boolean lost = !old.main().isOpen();
      if (!lost) {
        listeners.finish(Deadline.in(Duration.ofSeconds(5)));
        listeners.ackAllDone();
      }
      session = null;
      old.close();
      if (lost) {
        old.main().checkOpen();
      }
    }
    BrokerSession opened =
        new BrokerSession(broker, installation.configDb().name(), this::largestBody);
    opened.main().onClose(alarm::wake);
    session = opened;
    if (booted) {
      observer.reconnected();
    }
    return opened;
  }

  private int largestBody() {
    return BrokerSession.largestBody(config.current().settings());
  }

  private void noteLead() {
    if (isLead() != wasLead) {
      wasLead = !wasLead;
      leadChanged.run();
    }
  }

  boolean isLead() {
    BrokerSession open = session;
    return open != null && open.isLead();
  }

  /** Null while there is none that is open. */
  @Nullable BrokerSession session() {
    BrokerSession last = session;
    return last != null && last.main().isOpen() ? last : null;
  }

  /** Whether every listener has had its first chance. */
  boolean booted() {
    return booted;
  }

  @Nullable String outage() {
    return trouble.cause();
  }

  void stop() {
    stopped = true;
    alarm.wake();
  }
}
