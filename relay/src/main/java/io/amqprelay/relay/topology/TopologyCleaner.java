package io.amqprelay.relay.topology;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import io.amqprelay.config.BindingSpec;
import io.amqprelay.config.Config;
import io.amqprelay.config.Json;
import io.amqprelay.config.Placement;
import io.amqprelay.relay.concurrent.Deadline;
import io.amqprelay.relay.configdb.ConfigDocument;
import io.amqprelay.relay.session.BrokerSession;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Clears up after listeners that have changed or gone, by a command or by an edit, even one made
 * while no relay ran. For that, the document {@code declared} in the config database records the
 * listeners as the lead last declared them. The thread that tends the listeners owns it.
 */
public final class TopologyCleaner {
  private static final String ID = "declared";
  private static final Duration BETWEEN_SAVES = Duration.ofSeconds(1);

  private final ConfigDocument config;
  private final Map<String, Placement> declared = new LinkedHashMap<>();
  private @Nullable BrokerSession loadedIn;
  private boolean unsaved;
  private Deadline nextSave = Deadline.now();

  public TopologyCleaner(ConfigDocument config) {
    this.config = config;
  }

  /** Takes the saved listeners that the broker now has as their specs say. */
  public void sweep(
      BrokerSession session,
      Config wanted,
      List<Placement> inPlace,
      Function<String, List<BindingSpec>> neededByQueue) {
    load(session);
    for (Placement now : inPlace) {
      Placement old = declared.get(now.id());
      if (!now.equals(old)) {
        if (old != null) {
          leave(session, wanted, old, neededByQueue.apply(old.queue()), true);
        }
        declared.put(now.id(), now);
        unsaved = true;
      }
    }
    // A spec with a mistake is missing from the config too, and must not lose its queue.
    if (wanted.mistakes().isEmpty()) {
      Set<String> ids = wanted.listen().stream().map(Placement::id).collect(Collectors.toSet());
      for (Placement old : List.copyOf(declared.values())) {
        if (!ids.contains(old.id())) {
          leave(session, wanted, old, neededByQueue.apply(old.queue()), false);
          declared.remove(old.id());
          unsaved = true;
        }
      }
    }
  }

  private void leave(
      BrokerSession session,
      Config wanted,
      Placement old,
      List<BindingSpec> needed,
      boolean overwritten) {
    boolean abandoned = old.spec().queue().owned() && wanted.listenersOn(old.queue()).isEmpty();
    if (overwritten || abandoned) {
      Declaration.unbind(
          session, old, old.spec().bindings().stream().filter(it -> !needed.contains(it)).toList());
    }
    if (abandoned && wanted.draining().stream().noneMatch(it -> it.queue().equals(old.queue()))) {
      config.edit(edit -> edit.drain(old));
    }
  }

  private void load(BrokerSession session) {
    if (!session.equals(loadedIn)) {
      JsonNode document = requireNonNullElse(config.db().read(ID), Json.object());
      declared.clear();
      for (JsonNode item : document.path("listeners")) {
        Placement placement = Placement.read(item, ID);
        declared.put(placement.id(), placement);
      }
      loadedIn = session;
      unsaved = false;
    }
  }

  /** Apart from {@link #sweep}, so that a run of commands shares one write. */
  public void saveIfDue() {
    if (unsaved && nextSave.passed()) {
      save();
      nextSave = Deadline.in(BETWEEN_SAVES);
    }
  }

  public void save() {
    if (unsaved) {
      ArrayNode listeners = Json.array();
      declared.values().forEach(placement -> listeners.add(placement.toJson()));
      config.db().update(ID, old -> old.set("listeners", listeners));
      unsaved = false;
    }
  }
}
