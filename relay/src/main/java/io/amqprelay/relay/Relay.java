package io.amqprelay.relay;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.amqprelay.client.concurrent.Backoff;
import io.amqprelay.client.concurrent.DaemonThreads;
import io.amqprelay.client.concurrent.Deadline;
import io.amqprelay.client.concurrent.Scheduler;
import io.amqprelay.client.concurrent.Sleeper;
import io.amqprelay.client.connect.ServerException;
import io.amqprelay.client.couch.CouchException;
import io.amqprelay.config.Config;
import io.amqprelay.config.ListenSpec;
import io.amqprelay.config.Placement;
import io.amqprelay.config.RelaySettings;
import io.amqprelay.config.RetentionRule;
import io.amqprelay.message.json.ConfigException;
import io.amqprelay.relay.amqp.Broker;
import io.amqprelay.relay.configdb.BrokerClaim;
import io.amqprelay.relay.configdb.ConfigDocument;
import io.amqprelay.relay.reconcile.AddedListener;
import io.amqprelay.relay.reconcile.CheckedSpec;
import io.amqprelay.relay.reconcile.ListenerCommands;
import io.amqprelay.relay.reconcile.ListenerReconciler;
import io.amqprelay.relay.reconcile.QueueFate;
import io.amqprelay.relay.session.BrokerSession;
import io.amqprelay.relay.topology.Declaration;
import io.amqprelay.relay.write.DatabaseWriters;
import io.amqprelay.relay.write.RelayObserver;
import io.amqprelay.store.open.Upkeep;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A running relay. Thread-safe. */
public final class Relay implements AutoCloseable {
  private static final Logger log = LoggerFactory.getLogger(Relay.class);

  /** A read is also how an idle relay notices that CouchDB has gone. */
  private static final Duration BETWEEN_READS = Duration.ofMillis(500);

  private static final Duration RECONNECTING = Duration.ofSeconds(5);
  private static final Duration STOP_LAST_WRITE = Duration.ofSeconds(4);
  private static final Duration STOP_LAST_ANSWER = Duration.ofMillis(7500);

  private final String id = "relay-" + UUID.randomUUID().toString().substring(0, 8);
  private final Installation installation;
  private final ConfigDocument config;
  private final DatabaseWriters store;
  private final ListenerReconciler listeners;
  private final ListenerCommands commands;
  private final Supervisor supervisor;
  private final Upkeep upkeep;
  private final Scheduler scheduler = new Scheduler("upkeep", 3);
  private final List<Runnable> watchers = new CopyOnWriteArrayList<>();
  private final Sleeper nextRead = new Sleeper();
  private volatile boolean closed;

  /**
   * Touches no server yet.
   *
   * @param builtIn listeners to run beside the saved ones, unless one of those has the same id
   */
  public Relay(
      Installation installation,
      Function<Config, List<ListenSpec>> builtIn,
      RelayObserver observer) {
    this.installation = installation;
    AtomicReference<Runnable> wakeSupervisor = new AtomicReference<>(() -> {});
    Runnable reconcileSoon = () -> requireNonNull(wakeSupervisor.get()).run();
    List<Runnable> toNotify = watchers;
    Runnable notifyWatchers = () -> toNotify.forEach(Runnable::run);
    watchers.add(reconcileSoon);
    ConfigDocument document = new ConfigDocument(installation.configDb(), notifyWatchers);
    config = document;
    upkeep = new Upkeep(installation.stores(), new UpkeepOwner());
    store =
        new DatabaseWriters(
            installation.couch(),
            () -> document.current().settings(),
            installation.stores(),
            installation.descriptors(),
            installation.broker(),
            observer,
            reconcileSoon);
    listeners = new ListenerReconciler(store, config, builtIn, reconcileSoon);
    commands = new ListenerCommands(listeners, config, store);
    supervisor = new Supervisor(installation, config, store, listeners, observer, notifyWatchers);
    wakeSupervisor.set(supervisor::wake);
  }

  /**
   * Runs until it is closed. It waits for servers, and recovers from their faults.
   *
   * @throws ConfigException if the config document is invalid at the start
   */
  public void run() {
    Backoff backoff = new Backoff(BETWEEN_READS.dividedBy(2), Duration.ofSeconds(2));
    boolean supervised = false;
    while (!closed) {
      try {
        config.refresh();
        if (!supervised) {
          supervised = true;
          DaemonThreads.start("supervisor", supervisor);
          scheduler.repeat(BrokerClaim.BETWEEN_LOOKS, supervisor::checkClaim);
          upkeep.start(scheduler);
        }
        backoff.reset();
        nextRead.sleep(BETWEEN_READS);
      } catch (ServerException e) {
        log.debug("the config document is not read; it has reported why", e);
        nextRead.sleep(backoff.next());
      }
    }
  }

  public String id() {
    return id;
  }

  public Installation installation() {
    return installation;
  }

  /** The last good state of the config document; null until it has been read. */
  public @Nullable Config config() {
    return config.loaded();
  }

  /** Null until the config document has been read. */
  public @Nullable Broker broker() {
    Config loaded = config();
    return loaded == null ? null : installation.broker().apply(loaded.settings());
  }

  /** Whether it has reached both servers once, and tried each listener. */
  public boolean booted() {
    return supervisor.booted();
  }

  /** Whether its broker has been found to be the one that the config database belongs to. */
  public boolean isOnOwnBroker() {
    return supervisor.isOnOwnBroker();
  }

  public boolean isLeader() {
    return supervisor.isLeader();
  }

  /**
   * Like {@link #isLeader}, but first waits for a reconnect, and becomes the leader if there is
   * none. False also without a connection, since another relay may well lead then.
   *
   * @throws ServerException if no relay leads
   */
  public boolean claimLeadership() {
    BrokerSession session;
    try {
      session = session();
    } catch (ServerException e) {
      return false;
    }
    boolean leader = session.contend();
    String noLeader = session.noLeader();
    if (!leader && noLeader != null && session.main().isOpen()) {
      throw new ServerException(noLeader + "; try again");
    }
    return leader;
  }

  /** Runs the action, which must not block, whenever the config or {@link #isLeader} changes. */
  public void onChange(Runnable action) {
    watchers.add(action);
  }

  /** See {@link ListenerCommands#add}. Only for the leader. */
  public AddedListener add(ListenSpec spec, String by) {
    return commands.add(session(), spec, by);
  }

  /** See {@link ListenerCommands#remove}. Only for the leader. */
  public boolean remove(String listener, String by) {
    return commands.remove(session(), listener, by);
  }

  /** See {@link ListenerCommands#fateOfQueue}. Only for the leader. */
  public Optional<QueueFate> fateOfQueue(String listener) {
    return commands.fateOfQueue(session(), listener);
  }

  /** See {@link ListenerCommands#check}. Only for the leader. */
  public CheckedSpec check(ListenSpec spec) {
    return commands.check(session(), spec);
  }

  /** See {@link ListenerCommands#setPaused}. Only for the leader. */
  public boolean setPaused(String listener, boolean paused, String by) {
    return commands.setPaused(session(), listener, paused, by);
  }

  /** The saved listeners, with any edit that was made a moment ago. */
  public List<Placement> list() {
    return latestConfig().listen();
  }

  /** Reads the config document again if CouchDB answers. It must have been read once. */
  public Config latestConfig() {
    try {
      return config.outage() == null ? config.refresh() : config.current();
    } catch (CouchException e) {
      return config.current();
    }
  }

  /** Declares a built-in listener's exchanges, queue and bindings. */
  public void declare(ListenSpec spec) {
    new Declaration(
            session(), new Placement(spec, spec.queueName()), true, config.current().settings())
        .restore();
  }

  private BrokerSession session() {
    Deadline.in(RECONNECTING).await(() -> closed || supervisor.session() != null);
    BrokerSession session = supervisor.session();
    if (closed || session == null) {
      throw new ServerException(
          closed
              ? "the relay is stopping"
              : requireNonNullElse(supervisor.outage(), "RabbitMQ is not reached yet"));
    }
    return session;
  }

  /**
   * What keeps it from its work; empty while both servers serve it and a relay leads. Never blocks.
   */
  public List<String> outages() {
    Config loaded = config();
    List<String> outages =
        Stream.of(
                config.outage(),
                supervisor.outage(),
                booted() && supervisor.outage() == null ? supervisor.noLeader() : null,
                loaded == null ? null : store.sinkFor(loaded.settings().messageDb()).problem())
            .filter(Objects::nonNull)
            .distinct()
            .toList();
    return outages.isEmpty() && !booted() ? List.of("the relay is starting") : outages;
  }

  /** Takes a second at most, whatever the servers do. */
  public RelayStatus status() {
    listeners.sampleDepths(supervisor.session());
    List<String> problems = new ArrayList<>(outages());
    String mistake = config.mistake();
    Optional.ofNullable(mistake).ifPresent(it -> problems.add("config document: " + it));
    listeners.problem().ifPresent(problems::add);
    if (config() != null) {
      store.rejectedProblem().ifPresent(problems::add);
    }
    String outage = installation.couch().answering() ? supervisor.outage() : config.outage();
    return new RelayStatus(
        id,
        isLeader(),
        supervisor.noLeader() == null,
        brokerNodes(),
        new NodesInUse(installation.couch().node(), installation.couch().endpoint().nodes()),
        mistake == null,
        List.copyOf(problems),
        listeners.statuses(outage),
        upkeep.indexStatuses(),
        upkeep.retentionStatuses());
  }

  private NodesInUse brokerNodes() {
    BrokerSession session = supervisor.session();
    Broker broker = broker();
    return new NodesInUse(
        session == null ? null : session.main().node(),
        broker == null ? List.of() : broker.endpoint().nodes());
  }

  /** Stops consuming, and stores and acks what it holds. What CouchDB does not take goes back. */
  @Override
  public void close() {
    closed = true;
    nextRead.wake();
    scheduler.close();
    supervisor.stop();
    Deadline lastAnswer = Deadline.in(STOP_LAST_ANSWER);
    listeners.stop(Deadline.in(STOP_LAST_WRITE));
    // A write that is cut off may be stored all the same, and its messages would then repeat.
    store.halt(lastAnswer);
    listeners.ackAllDone();
    Thread saving = DaemonThreads.start("offsets", this::saveProgress);
    Deadline.in(Duration.ofMillis(Math.max(300, lastAnswer.millisLeft() / 2)))
        .await(() -> !saving.isAlive());
    Optional.ofNullable(supervisor.session()).ifPresent(BrokerSession::close);
  }

  private void saveProgress() {
    try {
      listeners.saveProgress();
    } catch (ServerException e) {
      log.debug("the next start finds again what is not saved", e);
    }
  }

  private final class UpkeepOwner implements Upkeep.Owner {
    @Override
    public RelaySettings settings() {
      return config.current().settings();
    }

    @Override
    public boolean isLeader() {
      return !closed && Relay.this.isLeader();
    }

    /** An edit with a mistake in it may be an attempt to keep more. */
    @Override
    public boolean isCertain(String name, @Nullable RetentionRule rule) {
      config.refresh();
      if (config.mistake() != null) {
        throw new ServerException("no period is dropped while the config document has a mistake");
      }
      return config.isCertain(it -> Objects.equals(rule, it.settings().retention().get(name)));
    }
  }
}
