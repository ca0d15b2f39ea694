package io.amqprelay.relay.reconcile;

import io.amqprelay.config.BacklogRedaction;
import io.amqprelay.config.Config;
import io.amqprelay.config.ListenSpec;
import io.amqprelay.config.Placement;
import io.amqprelay.config.QueueKind;
import io.amqprelay.config.SpecWarnings;
import io.amqprelay.message.command.ListenCommand;
import io.amqprelay.relay.amqp.QueueLifetime;
import io.amqprelay.relay.amqp.QueueProbe;
import io.amqprelay.relay.amqp.QueueUnavailableException;
import io.amqprelay.relay.session.BrokerSession;
import io.amqprelay.relay.topology.Declaration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Says what a change to a listener would do, from the config before it and from the broker. Both
 * {@code add} and {@code check} get their warnings here, so that they cannot differ.
 */
record ChangeReview(BrokerSession session, Config config, ListenerReconciler listeners) {
  /** The listener that a spec of this id overwrites. */
  Optional<Placement> replaced(String id) {
    return config.listener(id).or(() -> builtIn().filter(it -> it.id().equals(id)));
  }

  private Optional<Placement> builtIn() {
    return listeners.running().builtIn(config).stream().findFirst();
  }

  /** What becomes of the queue of a listener that is removed, or moved to another queue. */
  QueueFate fateOf(Placement left, boolean removed) {
    String otherReader =
        Stream.concat(
                config.listenersOn(left.queue()).stream()
                    .filter(it -> !it.id().equals(left.id()))
                    .map(Placement::id),
                builtIn().stream()
                    .filter(it -> removed && it.id().equals(left.id()))
                    .filter(it -> it.queue().equals(left.queue()))
                    .map(it -> it.id() + " that is built in"))
            .findFirst()
            .orElse(null);
    boolean isBuiltIn = config.listener(left.id()).isEmpty();
    return QueueFate.of(
        isBuiltIn ? new Placement(left.spec().onOwnQueue(), left.queue()) : left,
        lifetimeOf(left),
        otherReader);
  }

  /** A listener must be able to leave a queue whose node is down. */
  private QueueLifetime lifetimeOf(Placement listener) {
    try {
      return QueueLifetime.of(session.declarations(), listener);
    } catch (QueueUnavailableException e) {
      return QueueLifetime.UNKNOWN;
    }
  }

  /**
   * All warnings about a spec. Call it before the spec is saved.
   *
   * @param declaration has been run or checked
   */
  List<String> warnings(Declaration declaration) {
    Placement wanted = declaration.placement();
    ListenSpec spec = wanted.spec();
    List<String> warnings = new ArrayList<>(spec.queue().warnings());
    warnings.addAll(declaration.warnings());
    warnings.addAll(declaration.replicationWarnings());
    warnings.addAll(SpecWarnings.of(spec, declaration.exchangeTypes()));
    List<String> shared =
        SpecWarnings.sharedQueue(
            spec, config.listenersOn(wanted.queue()).stream().map(Placement::spec).toList());
    if (!shared.isEmpty() && !isStream(declaration)) {
      warnings.addAll(shared);
    }
    Optional.ofNullable(replacementWarning(spec)).ifPresent(warnings::add);
    warnings.addAll(backlogWarnings(declaration));
    if (config.paused().contains(spec.id())) {
      warnings.add("the listener stays paused, and stores nothing until resume");
    }
    return List.copyOf(warnings);
  }

  private boolean isStream(Declaration declaration) {
    Placement wanted = declaration.placement();
    return (declaration.queueWasMissing() || !wanted.spec().queue().mayBeReplicated())
        ? wanted.spec().queue().stream()
        : QueueProbe.kind(session.declarations(), wanted.queue()) == QueueKind.STREAM;
  }

  /** Whoever gives an id means to overwrite it. These two replacements can come as a surprise. */
  private @Nullable String replacementWarning(ListenSpec spec) {
    Placement old = replaced(spec.id()).orElse(null);
    if (old == null || old.spec().equals(spec)) {
      return null;
    } else if (config.listener(spec.id()).isEmpty()) {
      return "it replaces the built-in listener %s, so events are stored only if this spec takes them"
          .formatted(spec.id());
    }
    return spec.id().equals(spec.derivedId())
        ? "it replaces the listener %s, which has this spec's derived id and has been changed since"
            .formatted(spec.id())
        : null;
  }

  /** The messages that wait in the queue were gathered under the last listener's command. */
  private List<String> backlogWarnings(Declaration declaration) {
    Placement wanted = declaration.placement();
    ListenSpec old =
        replaced(wanted.id())
            .filter(it -> it.queue().equals(wanted.queue()))
            .or(() -> DrainRecords.drainOf(config, wanted.queue()))
            .map(Placement::spec)
            .orElse(null);
    if (old == null || declaration.queueWasMissing()) {
      return List.of();
    }
    boolean judgesAnew = judgesAnew(old.command(), wanted.spec().command());
    List<String> noLongerDropped = BacklogRedaction.pathsOnlyIn(old, wanted.spec());
    if ((!judgesAnew && noLongerDropped.isEmpty()) || isStream(declaration)) {
      return List.of();
    }
    long waiting =
        session
            .connectionFor(wanted.spec().queue())
            .queues()
            .inspect(wanted.queue())
            .getMessageCount();
    if (!BacklogRedaction.pathsOnlyIn(wanted.spec(), old).isEmpty()) {
      // A new drop path sends the held messages back to the queue.
      waiting += listeners.running().held(wanted.queue());
    }
    String backlog =
        "%d waiting %s in %s"
            .formatted(waiting, waiting == 1 ? "message" : "messages", wanted.queue());
    List<String> warnings = new ArrayList<>();
    if (waiting > 0 && judgesAnew) {
      warnings.add("the changed condition will judge " + backlog + ", and drop what fails it");
    }
    if (waiting > 0 && !noLongerDropped.isEmpty()) {
      warnings.add(backlog + " will be stored with " + String.join(", ", noLongerDropped));
    }
    return warnings;
  }

  /** Whether the next command has other conditions, by which it may drop a message. */
  private static boolean judgesAnew(ListenCommand old, ListenCommand next) {
    var conditions = next.toJson().retain("filter", "where");
    return !conditions.isEmpty() && !conditions.equals(old.toJson().retain("filter", "where"));
  }
}
