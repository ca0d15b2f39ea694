package io.amqprelay.relay.topology;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import io.amqprelay.config.BindingSpec;
import io.amqprelay.config.Config;
import io.amqprelay.config.Placement;
import io.amqprelay.config.json.Json;
import io.amqprelay.relay.concurrent.Deadline;
import io.amqprelay.relay.configdb.ConfigDocument;
import io.amqprelay.relay.session.BrokerSession;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Removes the bindings and queues of listeners that have changed or gone, by a command or by an
 * edit, even one made while no relay ran. For that, the document {@code declared} in the config
 * database records the listeners as the leader last declared them. Thread-safe.
 */
public final class TopologyCleaner {
  private static final String ID = "declared";
  private static final Duration BETWEEN_SAVES = Duration.ofSeconds(1);

  private final ConfigDocument config;
  private final AtomicBoolean unsaved = new AtomicBoolean();
  private volatile Map<String, Placement> declared = new ConcurrentSkipListMap<>();
  private volatile @Nullable BrokerSession loadedIn;
  private volatile Deadline nextSave = Deadline.now();

  /** A listener as it was declared, and what replaces it: null if it was removed. */
  public record Change(Placement old, @Nullable Placement now) {}

  public TopologyCleaner(ConfigDocument config) {
    this.config = config;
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
   * nothing if the listener has changed again. Nothing else may use the old queue meanwhile.
   *
   * @param needed the bindings that listeners still have on the old queue
   */
  public void cleanUp(BrokerSession session, Change change, Collection<BindingSpec> needed) {
    Config wanted = config.current();
    Placement old = change.old();
    Placement now = wanted.listener(old.id()).orElse(null);
    if (!old.equals(declared.get(old.id())) || !Objects.equals(now, change.now())) {
      return;
    }
    boolean abandoned = old.spec().queue().owned() && wanted.listenersOn(old.queue()).isEmpty();
    if (now != null || abandoned) {
      Rebinding.unbindKeeping(
          session,
          old,
          old.spec().bindings().stream().filter(it -> !needed.contains(it)).toList(),
          needed);
    }
    if (abandoned && wanted.draining().stream().noneMatch(it -> it.queue().equals(old.queue()))) {
      config.edit(edit -> edit.drain(old));
    }
    declared.compute(old.id(), (id, before) -> now);
    unsaved.set(true);
  }

  /** Reads the record once a session, since another relay may have been the leader before. */
  public synchronized void load(BrokerSession session) {
    if (!session.equals(loadedIn)) {
      JsonNode document = requireNonNullElse(config.db().read(ID), Json.object());
      Map<String, Placement> read = new ConcurrentSkipListMap<>();
      for (JsonNode item : document.path("listeners")) {
        Placement placement = Placement.read(item, ID);
        read.put(placement.id(), placement);
      }
      declared = read;
      unsaved.set(false);
      loadedIn = session;
    }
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
      declared.values().forEach(placement -> listeners.add(placement.toJson()));
      try {
        config.db().update(ID, old -> old.set("listeners", listeners));
      } catch (RuntimeException e) {
        unsaved.set(true);
        throw e;
      }
    }
  }
}
