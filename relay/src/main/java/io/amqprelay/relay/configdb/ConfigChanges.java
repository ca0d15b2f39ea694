package io.amqprelay.relay.configdb;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.amqprelay.config.Config;
import io.amqprelay.config.ConfigKeys;
import io.amqprelay.config.ListenSpec;
import io.amqprelay.config.Placement;
import io.amqprelay.config.SettingChange;
import io.amqprelay.relay.history.History;
import java.util.ArrayList;
import java.util.List;

/**
 * Records in the history what an edit of the config document has changed of its listeners and
 * settings.
 */
record ConfigChanges(History history) {
  void record(String by, ObjectNode before, ObjectNode after) {
    Config old = Config.read(before);
    Config now = Config.read(after);
    List<String> listeners = new ArrayList<>();
    for (Placement listener : now.listen()) {
      String id = listener.id();
      ListenSpec earlier = old.listener(id).map(Placement::spec).orElse(null);
      if (!listener.spec().equals(earlier)) {
        listeners.add((earlier == null ? "added " : "changed ") + id);
      }
      if (old.paused().contains(id) != now.paused().contains(id)) {
        listeners.add((now.paused().contains(id) ? "paused " : "resumed ") + id);
      }
    }
    old.listen().stream()
        .filter(it -> now.listener(it.id()).isEmpty())
        .forEach(it -> listeners.add("removed " + it.id()));
    add(by, "listeners", listeners);
    add(
        by,
        "config",
        SettingChange.between(before, after).stream().map(ConfigChanges::describe).toList());
  }

  /** A gateway's options and an unknown key's value may be secrets. */
  private static String describe(SettingChange change) {
    return change.key().startsWith("retention.") || ConfigKeys.defaults().has(change.key())
        ? change.inWords()
        : change.key() + " changes";
  }

  private void add(String by, String action, List<String> changes) {
    if (!changes.isEmpty()) {
      history.add(by, action, String.join("; ", changes), changes.size());
    }
  }
}
