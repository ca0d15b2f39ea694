package io.amqprelay.relay.topology;

import com.rabbitmq.client.AMQP;
import io.amqprelay.config.BindingSpec;
import io.amqprelay.config.ExchangeSpec;
import io.amqprelay.config.Flags;
import io.amqprelay.config.ListenSpec;
import io.amqprelay.config.Placement;
import io.amqprelay.config.QueueSpec;
import io.amqprelay.relay.amqp.AmqpConnection;
import io.amqprelay.relay.amqp.BrokerException;
import io.amqprelay.relay.session.BrokerSession;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Optional;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Makes the broker have what a listen spec names. One thread uses each. */
public final class Declaration {
  private static final Logger log = LoggerFactory.getLogger(Declaration.class);

  private final BrokerSession session;
  private final ListenSpec spec;
  private final List<String> newExchanges = new ArrayList<>();
  private final List<BindingSpec> bound = new ArrayList<>();
  private String queue;
  private boolean newQueue;

  public Declaration(BrokerSession session, Placement wanted) {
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

  public void run() {
    spec.exchanges().forEach(this::declare);
    // Checked before anything is bound: on a user's queue a binding cannot safely be undone.
    spec.bindings().stream()
        .map(BindingSpec::exchange)
        .distinct()
        .filter(name -> spec.exchanges().stream().noneMatch(own -> own.name().equals(name)))
        .forEach(name -> session.side().call(channel -> channel.exchangeDeclarePassive(name)));
    declare(spec.queue());
    spec.bindings().forEach(this::bind);
  }

  private void declare(ExchangeSpec exchange) {
    AmqpConnection link = session.side();
    Flags flags = exchange.flags();
    boolean exists =
        exists(link, flags, channel -> channel.exchangeDeclarePassive(exchange.name()));
    if (!exists || !exchange.takenAsItIs()) {
      link.call(
          channel ->
              channel.exchangeDeclare(
                  exchange.name(),
                  exchange.type(),
                  flags.is(Flags.Flag.DURABLE),
                  flags.is(Flags.Flag.AUTO_DELETE),
                  flags.is(Flags.Flag.INTERNAL),
                  exchange.arguments().table()));
    }
    if (!exists) {
      newExchanges.add(exchange.name());
    }
  }

  private void declare(QueueSpec wanted) {
    AmqpConnection link = session.linkFor(wanted);
    Flags flags = wanted.flags();
    boolean exists =
        !queue.isEmpty() && exists(link, flags, channel -> channel.queueDeclarePassive(queue));
    // The broker refuses a declaration under a name that it chose itself.
    if (exists && (wanted.takenAsItIs() || wanted.brokerNamed())) {
      return;
    }
    queue =
        link.call(
                channel ->
                    channel.queueDeclare(
                        wanted.brokerNamed() ? "" : queue,
                        flags.is(Flags.Flag.DURABLE),
                        flags.is(Flags.Flag.EXCLUSIVE),
                        flags.is(Flags.Flag.AUTO_DELETE),
                        wanted.declaredArguments()))
            .getQueue();
    newQueue = !exists;
  }

  /** What the spec calls passive must exist. */
  private static boolean exists(
      AmqpConnection link, Flags flags, AmqpConnection.Call<Object> probe) {
    return (flags.is(Flags.Flag.PASSIVE)
            ? Optional.of(link.call(probe))
            : link.unlessMissing(probe))
        .isPresent();
  }

  private void bind(BindingSpec binding) {
    session
        .linkFor(spec.queue())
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
          .linkFor(from.spec().queue())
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
        unbind(session, placement(), bound.stream().filter(it -> !needed.contains(it)).toList());
      }
      AmqpConnection link = session.linkFor(spec.queue());
      if (newQueue && needed.isEmpty() && isUnused(link)) {
        link.call(channel -> channel.queueDelete(queue));
      }
      for (String exchange : newExchanges) {
        session.side().call(channel -> channel.exchangeDelete(exchange, true));
      }
    } catch (BrokerException e) {
      log.debug("listener {}: a failed declaration leaves something behind", spec.id(), e);
    }
  }

  private boolean isUnused(AmqpConnection link) {
    AMQP.Queue.DeclareOk state = link.call(channel -> channel.queueDeclarePassive(queue));
    return state.getMessageCount() == 0 && state.getConsumerCount() == 0;
  }
}
