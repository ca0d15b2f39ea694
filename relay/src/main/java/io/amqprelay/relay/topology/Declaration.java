package io.amqprelay.relay.topology;

import com.rabbitmq.client.AMQP;
import io.amqprelay.client.connect.ServerException;
import io.amqprelay.config.BindingSpec;
import io.amqprelay.config.ExchangeSpec;
import io.amqprelay.config.Flags;
import io.amqprelay.config.ListenSpec;
import io.amqprelay.config.Placement;
import io.amqprelay.config.QueueKind;
import io.amqprelay.config.QueueSpec;
import io.amqprelay.config.RelaySettings;
import io.amqprelay.config.TopologyItem;
import io.amqprelay.relay.amqp.AmqpConnection;
import io.amqprelay.relay.amqp.BrokerException;
import io.amqprelay.relay.amqp.ExchangeProbe;
import io.amqprelay.relay.amqp.QueueProbe;
import io.amqprelay.relay.amqp.QueueUnavailableException;
import io.amqprelay.relay.session.BrokerSession;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Makes the broker have what a listen spec names. One thread uses each. */
public final class Declaration {
  private static final Logger log = LoggerFactory.getLogger(Declaration.class);

  private final BrokerSession session;
  private final ListenSpec spec;
  private final List<ExchangeSpec> newExchanges = new ArrayList<>();
  private final Map<String, String> exchangeTypes = new HashMap<>();
  private final List<BindingSpec> bound = new ArrayList<>();
  private final boolean own;
  private final @Nullable QueueKind newKind;
  private List<String> warnings = List.of();
  private String queue;
  private boolean newQueue;
  private boolean queueToBeMade;

  /**
   * Touches no server yet.
   *
   * @param builtIn a built-in listener's queue is the relay's own, even where its spec names it
   */
  public Declaration(
      BrokerSession session, Placement wanted, boolean builtIn, RelaySettings settings) {
    newKind = settings.queueType();
    own = builtIn || wanted.spec().queue().owned();
    this.session = session;
    spec = wanted.spec();
    queue = wanted.queue();
  }

  /** Where the listener is. The broker may have named its queue, or named it anew. */
  public Placement placement() {
    return new Placement(spec, queue);
  }

  /** Whether the queue was missing. */
  public boolean madeQueue() {
    return newQueue;
  }

  /** Whether {@link #run} or {@link #check} found no such queue. */
  public boolean queueWasMissing() {
    return newQueue || queueToBeMade;
  }

  /** What {@link #run} has created. */
  public List<TopologyItem> created() {
    return Stream.concat(
            newExchanges.stream().map(TopologyItem::exchange),
            newQueue ? Stream.of(TopologyItem.queue(queue)) : Stream.empty())
        .toList();
  }

  /** The real types of the exchanges, by name, as far as the broker has told them. */
  public Map<String, String> exchangeTypes() {
    return Map.copyOf(exchangeTypes);
  }

  /** The ways in which the existing queue may drop messages, beyond what the spec says. */
  public List<String> warnings() {
    return warnings;
  }

  /** A warning if the broker has several nodes, and only one of them holds the queue. */
  public List<String> replicationWarnings() {
    if (session.broker().endpoint().nodes().size() == 1) {
      return List.of();
    }
    QueueKind kind = queueToBeMade ? plannedKind() : QueueProbe.kind(session.declarations(), queue);
    if (kind != null && kind != QueueKind.CLASSIC) {
      return List.of();
    }
    return List.of(
        "%sthe queue %s is not replicated: while its node is down it takes and delivers no message; %s"
            .formatted(
                kind == null ? "unless the virtual host's default type is quorum, " : "",
                queue.isEmpty() ? "that the broker names" : queue,
                spec.queue().mayBeReplicated()
                    ? "with queue-type set to quorum in the config document, new queues are replicated, and --queue NAME moves a listener to a new one"
                    : "only a durable queue that is not exclusive, auto-delete or named by the broker can be replicated"));
  }

  /** The type that a new queue gets; null where the virtual host's default decides. */
  private @Nullable QueueKind plannedKind() {
    Object given = spec.queue().arguments().table().get(QueueKind.ARGUMENT);
    return Stream.of(QueueKind.values())
        .filter(kind -> kind.value().equals(given))
        .findFirst()
        .orElse(spec.queue().mayBeReplicated() ? newKind : QueueKind.CLASSIC);
  }

  public void run() {
    run(true);
  }

  /** Like {@link #run}, but a queue that exists is not compared with the spec again. */
  public void restore() {
    run(false);
  }

  /** Compares what exists with the spec, as {@link #run} does, and returns what is missing. */
  public List<TopologyItem> check() {
    List<TopologyItem> missing = new ArrayList<>();
    Stream<String> declared = spec.exchanges().stream().map(ExchangeSpec::name);
    for (String name : Stream.concat(declared, boundExchanges()).distinct().toList()) {
      if (session.declarations().unlessMissing(it -> it.exchangeDeclarePassive(name)).isEmpty()) {
        missing.add(TopologyItem.exchange(name));
      } else {
        spec.exchanges().stream().filter(it -> it.name().equals(name)).forEach(this::declare);
        findType(name);
      }
    }
    AmqpConnection connection = session.connectionFor(spec.queue());
    if (queue.isEmpty() || connection.queues().find(queue).isEmpty()) {
      queueToBeMade = true;
      missing.add(TopologyItem.queue(spec.queue().brokerNamed() ? "" : queue));
    } else {
      declare(spec.queue(), true);
    }
    return missing;
  }

  private Stream<String> boundExchanges() {
    return spec.bindings().stream().map(BindingSpec::exchange).distinct();
  }

  private void findType(String exchange) {
    if (!exchangeTypes.containsKey(exchange)) {
      ExchangeProbe.type(session.declarations(), exchange)
          .ifPresent(type -> exchangeTypes.put(exchange, type));
    }
  }

  private void run(boolean compare) {
    spec.exchanges().forEach(this::declare);
    // Checked before anything is bound: on a user's queue a binding cannot safely be undone.
    boundExchanges()
        .filter(name -> spec.exchanges().stream().noneMatch(own -> own.name().equals(name)))
        .forEach(
            name -> session.declarations().call(channel -> channel.exchangeDeclarePassive(name)));
    if (compare) {
      boundExchanges().forEach(this::findType);
    }
    declare(spec.queue(), compare);
    spec.bindings().forEach(this::bind);
  }

  private void declare(ExchangeSpec exchange) {
    AmqpConnection connection = session.declarations();
    Flags flags = exchange.flags();
    boolean exists =
        exists(connection, flags, channel -> channel.exchangeDeclarePassive(exchange.name()));
    if (!exists || !exchange.takenAsItIs()) {
      declareExchange(session, exchange);
      exchangeTypes.put(exchange.name(), exchange.type());
    }
    if (!exists) {
      newExchanges.add(exchange);
    }
  }

  static void declareExchange(BrokerSession session, ExchangeSpec exchange) {
    Flags flags = exchange.flags();
    session
        .declarations()
        .call(
            channel ->
                channel.exchangeDeclare(
                    exchange.name(),
                    exchange.type(),
                    flags.is(Flags.Flag.DURABLE),
                    flags.is(Flags.Flag.AUTO_DELETE),
                    flags.is(Flags.Flag.INTERNAL),
                    exchange.arguments().table()));
  }

  private void declare(QueueSpec wanted, boolean compare) {
    AmqpConnection connection = session.connectionFor(wanted);
    boolean exists = !queue.isEmpty() && queueExists(connection, wanted.flags());
    if (!exists
        && !wanted.flags().is(Flags.Flag.DURABLE)
        && !wanted.flags().is(Flags.Flag.EXCLUSIVE)) {
      createTransient(wanted);
    } else if (!exists) {
      declareAs(wanted.mayBeReplicated() ? newKind : classicIfNeeded(wanted), connection);
    } else if (compare && !wanted.brokerNamed() && (!wanted.takenAsItIs() || isOwnDurable())) {
      // A broker-named queue is left out: the broker refuses to declare that name again.
      try {
        compareWithSpec(connection);
      } catch (BrokerException e) {
        if (!wanted.takenAsItIs() || e.code() != AMQP.PRECONDITION_FAILED) {
          throw e;
        }
      }
    }
    newQueue = !exists;
  }

  /**
   * A broker that does not permit a queue which is neither durable nor exclusive closes the whole
   * connection, as RabbitMQ 4.3 does by default. So such a queue is made on a connection of its
   * own.
   */
  private void createTransient(QueueSpec wanted) {
    try (AmqpConnection separate = session.broker().open("transient queue", () -> 0)) {
      declareAs(classicIfNeeded(wanted), separate);
    } catch (BrokerException e) {
      if (e.code() != AMQP.INTERNAL_ERROR) {
        throw e;
      }
      throw new ServerException(
          "the broker refuses a queue that is neither durable nor exclusive; make it one of the two: "
              + String.valueOf(e.getMessage()).lines().findFirst().orElseThrow(),
          e);
    }
  }

  /**
   * The broker names only classic queues. Other queues that must be classic get that by default.
   */
  private static @Nullable QueueKind classicIfNeeded(QueueSpec wanted) {
    return wanted.brokerNamed() ? QueueKind.CLASSIC : null;
  }

  private boolean isOwnDurable() {
    return own && spec.queue().mayBeReplicated();
  }

  /** A spec with no type fits a queue of any type, whatever {@code queue-type} is by now. */
  private void compareWithSpec(AmqpConnection connection) {
    try {
      declareAs(null, connection);
    } catch (BrokerException e) {
      if (!e.refusesArgument("inequivalent", QueueKind.ARGUMENT)) {
        throw e;
      }
      declareAs(QueueProbe.kind(connection, queue), connection);
    }
  }

  /**
   * A type in the spec wins. A user's queue gets no delivery limit added: their own declaration
   * would then fail.
   */
  private void declareAs(@Nullable QueueKind kind, AmqpConnection connection) {
    QueueSpec wanted = spec.queue();
    Flags flags = wanted.flags();
    Map<String, @Nullable Object> arguments = new HashMap<>(wanted.arguments().table());
    if (kind != null) {
      arguments.putIfAbsent(QueueKind.ARGUMENT, kind.value());
    }
    if (isOwnDurable()) {
      warnings = OwnQueue.declare(connection, queue, arguments);
      return;
    }
    queue =
        connection
            .call(
                channel ->
                    channel.queueDeclare(
                        wanted.brokerNamed() ? "" : queue,
                        flags.is(Flags.Flag.DURABLE),
                        flags.is(Flags.Flag.EXCLUSIVE),
                        flags.is(Flags.Flag.AUTO_DELETE),
                        arguments))
            .getQueue();
  }

  /** What the spec calls passive must exist. */
  private static boolean exists(
      AmqpConnection connection, Flags flags, AmqpConnection.Call<Object> probe) {
    return (flags.is(Flags.Flag.PASSIVE)
            ? Optional.of(connection.call(probe))
            : connection.unlessMissing(probe))
        .isPresent();
  }

  /** The same for the queue, whose node may be down. */
  private boolean queueExists(AmqpConnection connection, Flags flags) {
    return (flags.is(Flags.Flag.PASSIVE)
            ? Optional.of(connection.queues().inspect(queue))
            : connection.queues().find(queue))
        .isPresent();
  }

  private void bind(BindingSpec binding) {
    session
        .connectionFor(spec.queue())
        .call(
            channel ->
                channel.queueBind(
                    queue, binding.exchange(), binding.routingKey(), binding.arguments().table()));
    bound.add(binding);
  }

  /** Removes bindings. One that is gone already is no error. */
  public static void unbind(
      BrokerSession session, Placement from, Collection<BindingSpec> bindings) {
    for (BindingSpec binding : bindings) {
      session
          .connectionFor(from.spec().queue())
          .unlessMissing(
              channel ->
                  channel.queueUnbind(
                      from.queue(),
                      binding.exchange(),
                      binding.routingKey(),
                      binding.arguments().table()));
    }
  }

  /**
   * Takes back what {@link #run} made, as far as that can lose nothing.
   *
   * @param needed the queue's bindings that saved listeners have
   */
  public void undo(Collection<BindingSpec> needed) {
    try {
      if (newQueue || spec.queue().owned()) {
        List<BindingSpec> unused = bound.stream().filter(it -> !needed.contains(it)).toList();
        Rebinding.unbindKeeping(session, placement(), unused, needed);
      }
      AmqpConnection connection = session.connectionFor(spec.queue());
      if (newQueue && needed.isEmpty() && isUnused(connection)) {
        connection.call(channel -> channel.queueDelete(queue));
      }
      for (ExchangeSpec exchange : newExchanges) {
        session.declarations().call(channel -> channel.exchangeDelete(exchange.name(), true));
      }
    } catch (BrokerException | QueueUnavailableException e) {
      log.debug("listener {}: a failed declaration leaves something behind", spec.id(), e);
    }
  }

  private boolean isUnused(AmqpConnection connection) {
    AMQP.Queue.DeclareOk state = connection.queues().inspect(queue);
    return state.getMessageCount() == 0 && state.getConsumerCount() == 0;
  }
}
