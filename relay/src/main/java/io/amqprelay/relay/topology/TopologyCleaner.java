package io.amqprelay.relay.topology;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.amqprelay.client.concurrent.Deadline;
import io.amqprelay.client.connect.ServerException;
import io.amqprelay.config.BindingSpec;
import io.amqprelay.config.Config;
import io.amqprelay.config.Placement;
import io.amqprelay.message.json.Json;
import io.amqprelay.relay.configdb.ConfigDocument;
import io.amqprelay.relay.session.BrokerSession;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Removes the bindings and queues of listeners that have changed or gone, by a command or by an
 * edit, even one made while no relay ran. For that, the document {@code declared} in the config
 * database records the listeners as the leader last declared them, and on a replicated database the
 * config document's revisions at that time. Thread-safe.
 */
public final class TopologyCleaner {
  private static final String ID = "declared";
  private static final String DRAINING = "draining";
  private static final String REVISIONS = "config-revisions";
  private static final Duration BETWEEN_SAVES = Duration.ofSeconds(1);

  private final ConfigDocument config;
  private final Map<String, List<String>> declaredIn = new ConcurrentSkipListMap<>();

  /** The config document's {@code draining}, by queue, as the leader last saw it. */
  private final Map<String, Placement> drains = new ConcurrentSkipListMap<>();

  private final AtomicBoolean unsaved = new AtomicBoolean();
  private volatile Map<String, Placement> declared = new ConcurrentSkipListMap<>();
  private volatile @Nullable BrokerSession loadedIn;
  private volatile Deadline nextSave = Deadline.now();

  /** A listener as it was declared, and what replaces it: null if it was removed. */
  public record Change(Placement old, @Nullable Placement now) {
    private boolean isIn(Config config) {
      return Objects.equals(config.listener(old.id()).orElse(null), now)
          && (now != null || config.mistakes().isEmpty());
    }
  }

  public TopologyCleaner(ConfigDocument config) {
    this.config = config;
  }

  /** Notes that a command has just saved this listener's state, so that state is the newest. */
  public void changedByCommand(String listener) {
    declaredIn.computeIfPresent(listener, (id, before) -> config.revisions().liveIds());
  }

  public @Nullable Placement lastDeclared(String listener) {
    return declared.get(listener);
  }

  /**
   * Records the new listeners, and returns what needs a {@link #cleanUp}. Calls no server.
   *
   * @param inPlace the saved listeners that the broker now has as their specs say
   */
  public List<Change> changes(BrokerSession session, Config wanted, List<Placement> inPlace) {
    List<Change> changes = new ArrayList<>();
    if (!session.equals(loadedIn)) {
      return changes;
    }
    for (Placement now : inPlace) {
      Placement old = declared.putIfAbsent(now.id(), now);
      if (old == null) {
        declaredIn.put(now.id(), config.revisions().liveIds());
        unsaved.set(true);
      } else if (!old.equals(now)) {
        changes.add(new Change(old, now));
      }
    }
    // A spec with a mistake is missing from the config too, and must not lose its queue.
    if (wanted.mistakes().isEmpty()) {
      Set<String> ids = wanted.listen().stream().map(Placement::id).collect(Collectors.toSet());
      declared.values().stream()
          .filter(old -> !ids.contains(old.id()))
          .forEach(old -> changes.add(new Change(old, null)));
    }
    return changes;
  }

  /**
   * Unbinds what only the old spec had, and has its queue drained if the relay owns it. Does
   * nothing if the listener has changed again, or the change is not certain yet. Nothing else may
   * use the old queue meanwhile.
   *
   * @param needed the bindings that listeners still have on the old queue
   */
  public void cleanUp(BrokerSession session, Change change, Collection<BindingSpec> needed) {
    Placement old = change.old();
    Placement now = change.now();
    if (!old.equals(declared.get(old.id())) || !isCertain(change) || !session.isLeader()) {
      return;
    }
    Config wanted = config.current();
    // The check above may have read a newer config than the caller did.
    List<BindingSpec> kept =
        Stream.concat(needed.stream(), wanted.bindingsOf(old.queue()).stream()).distinct().toList();
    List<BindingSpec> unused =
        old.spec().bindings().stream().filter(it -> !kept.contains(it)).toList();
    boolean abandoned = old.spec().queue().owned() && wanted.listenersOn(old.queue()).isEmpty();
    if (now != null || abandoned) {
      Rebinding.unbindKeeping(session, old, unused, kept);
    }
    if (abandoned && wanted.draining().stream().noneMatch(it -> it.queue().equals(old.queue()))) {
      config.edit(edit -> edit.drain(old));
    }
    declared.compute(old.id(), (id, before) -> now);
    declaredIn.compute(old.id(), (id, before) -> now == null ? null : config.revisions().liveIds());
    unsaved.set(true);
  }

  /**
   * Whether the config has the change, and descends from the revisions in which the listener was
   * declared. One that does not has lost writes, and the listener may be among them.
   */
  private boolean isCertain(Change change) {
    String id = change.old().id();
    if (!config.isCertain(change::isIn)) {
      return false;
    }
    if (config.isReplicated()
        && !declaredIn.getOrDefault(id, List.of()).stream()
            .allMatch(config.revisions()::includes)) {
      throw new ServerException(
          ("the config document is older than the listener %s, whose queue stays as it is;"
                  + " add the listener again, or remove it")
              .formatted(id));
    }
    return true;
  }

  /**
   * Puts back the drains that an edit has dropped from the config document, whose backlogs nobody
   * would store. A drain that was finished has left no queue, or one that a listener has taken.
   */
  public void keepDrains(BrokerSession session) {
    if (!session.equals(loadedIn) || config.mistake() != null) {
      return;
    }
    Config now = config.current();
    Map<String, Placement> gone = new HashMap<>(drains);
    for (Placement drain : now.draining()) {
      gone.remove(drain.queue());
      if (!drain.equals(drains.put(drain.queue(), drain))) {
        unsaved.set(true);
      }
    }
    for (Placement drain : gone.values()) {
      boolean taken =
          !now.listenersOn(drain.queue()).isEmpty()
              || now.events().listener().queueName().equals(drain.queue());
      if (!taken
          && session.connectionFor(drain.spec().queue()).queues().find(drain.queue()).isPresent()) {
        config.edit(edit -> edit.drain(drain));
      } else {
        drains.remove(drain.queue());
        unsaved.set(true);
      }
    }
  }

  /** Reads the record once a session, since another relay may have been the leader before. */
  public synchronized void load(BrokerSession session) {
    if (!session.equals(loadedIn)) {
      if (config.isReplicated()) {
        config.refreshFromQuorum();
      }
      JsonNode document =
          requireNonNullElse(config.db().readResolved(ID, TopologyCleaner::union), Json.object());
      declaredIn.clear();
      Map<String, Placement> read = new ConcurrentSkipListMap<>();
      for (JsonNode item : document.path("listeners")) {
        Placement placement = Placement.read(item, ID);
        read.put(placement.id(), placement);
        declaredIn.put(
            placement.id(), item.path(REVISIONS).valueStream().map(JsonNode::asText).toList());
      }
      declared = read;
      drains.clear();
      for (JsonNode item : document.path(DRAINING)) {
        Placement drain = Placement.read(item, ID);
        drains.put(drain.queue(), drain);
      }
      unsaved.set(false);
      loadedIn = session;
    }
  }

  private static ObjectNode union(ObjectNode winner, ObjectNode loser) {
    ArrayNode listeners = winner.withArrayProperty("listeners");
    Set<JsonNode> ids =
        listeners.valueStream().map(item -> item.at("/listener/id")).collect(Collectors.toSet());
    loser
        .path("listeners")
        .valueStream()
        .filter(item -> !ids.contains(item.at("/listener/id")))
        .forEach(listeners::add);
    return winner;
  }

  private ObjectNode toJson(Placement placement) {
    ObjectNode item = placement.toJson();
    for (String revision : declaredIn.getOrDefault(placement.id(), List.of())) {
      item.withArrayProperty(REVISIONS).add(revision);
    }
    return item;
  }

  /** Saves once a second at most, so that a run of commands shares one write. */
  public void saveIfDue() {
    if (unsaved.get() && nextSave.passed()) {
      save();
      nextSave = Deadline.in(BETWEEN_SAVES);
    }
  }

  public void save() {
    if (unsaved.getAndSet(false)) {
      ArrayNode listeners = Json.array();
      declared.values().forEach(placement -> listeners.add(toJson(placement)));
      ArrayNode draining =
          Json.array().addAll(drains.values().stream().map(Placement::toJson).toList());
      try {
        config.db().resolveIfConflicted(ID, TopologyCleaner::union);
        config
            .db()
            .update(ID, old -> old.<ObjectNode>set("listeners", listeners).set(DRAINING, draining));
      } catch (RuntimeException e) {
        unsaved.set(true);
        throw e;
      }
    }
  }
}
