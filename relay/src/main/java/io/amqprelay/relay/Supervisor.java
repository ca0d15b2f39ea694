package io.amqprelay.relay;

import io.amqprelay.config.Settings;
import io.amqprelay.relay.broker.Broker;
import io.amqprelay.relay.listener.Listeners;
import io.amqprelay.relay.remote.Alarm;
import io.amqprelay.relay.remote.Backoff;
import io.amqprelay.relay.remote.Deadline;
import io.amqprelay.relay.remote.Trouble;
import io.amqprelay.relay.session.Session;
import io.amqprelay.relay.settings.ConfigDocument;
import io.amqprelay.relay.store.Lane;
import io.amqprelay.relay.store.Observer;
import io.amqprelay.relay.store.Store;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** Keeps a session with the broker, and has the listeners tended. {@link #run} owns its state. */
final class Supervisor implements Runnable {
  private static final Duration TICK = Duration.ofMillis(250);

  /** How long the boot waits for the message database before it takes commands all the same. */
  private static final Duration FIRST_WRITE = Duration.ofSeconds(5);

  private final Installation installation;
  private final ConfigDocument config;
  private final Store store;
  private final Listeners listeners;
  private final Observer observer;
  private final Alarm alarm;
  private final Runnable leadChanged;
  private final Trouble trouble = new Trouble("listeners");
  private boolean wasLead;
  private volatile @Nullable Session session;
  private volatile boolean booted;
  private volatile boolean stopped;

  Supervisor(
      Installation installation,
      ConfigDocument config,
      Store store,
      Listeners listeners,
      Observer observer,
      Alarm alarm,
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
          new Alarm().sleep(backoff.next());
        }
      }
    }
  }

  private void round() {
    Settings settings = config.current().settings();
    Lane lane = store.lane(settings.messageDb());
    Session open = connect(installation.broker().apply(settings));
    open.contend();
    noteLead();
    if (!booted) {
      Deadline.in(FIRST_WRITE).await(() -> lane.ready() || lane.problem() != null);
    }
    listeners.tend(open);
    booted = true;
    listeners.save(open);
    store.keepWarm();
  }

  private Session connect(Broker broker) {
    Session old = session;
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
    Session opened = new Session(broker, installation.configDb().name(), this::largestBody);
    opened.main().onClose(alarm::ring);
    session = opened;
    if (booted) {
      observer.reconnected();
    }
    return opened;
  }

  private int largestBody() {
    return Session.largestBody(config.current().settings());
  }

  private void noteLead() {
    if (isLead() != wasLead) {
      wasLead = !wasLead;
      leadChanged.run();
    }
  }

  boolean isLead() {
    Session open = session;
    return open != null && open.isLead();
  }

  /** Null while there is none that is open. */
  @Nullable Session session() {
    Session last = session;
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
    alarm.ring();
  }
}
