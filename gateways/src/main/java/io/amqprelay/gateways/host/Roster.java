package io.amqprelay.gateways.host;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.amqprelay.config.Json;
import io.amqprelay.relay.concurrent.Backoff;
import io.amqprelay.relay.concurrent.DaemonThreads;
import io.amqprelay.relay.couch.Database;
import io.amqprelay.relay.server.ErrorState;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArraySet;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/** Every kept subscription, followed by a thread of its own in CouchDB's changes. Thread-safe. */
final class Roster implements AutoCloseable {
  private final Database db;
  private final ErrorState trouble = new ErrorState("kept subscribers");
  private final Set<Runnable> watchers = new CopyOnWriteArraySet<>();
  private final Map<String, Subscriber> subscribers = new ConcurrentHashMap<>();

  /** The tokens of ended subscriptions, since a change that was under way can follow the end. */
  private final Set<String> ended = ConcurrentHashMap.newKeySet();

  private final CompletableFuture<Void> loaded = new CompletableFuture<>();
  private volatile boolean closed;

  Roster(Database db) {
    this.db = db;
    DaemonThreads.start("kept-subscribers", this::follow);
  }

  private void follow() {
    Backoff backoff = new Backoff();
    ObjectNode selector = Json.object();
    selector.withObject("/selector/_id").put("$regex", "^" + Subscriber.PREFIX);
    String since = "0";
    while (!closed) {
      try {
        Map<String, String> query =
            Map.of(
                "feed", loaded.isDone() ? "longpoll" : "normal",
                "timeout", "30000",
                "since", since,
                "include_docs", "true",
                "filter", "_selector");
        since =
            db.queries()
                .query("_changes", query, selector, this::changed)
                .path("last_seq")
                .asText(since);
        loaded.complete(null);
        trouble.clear();
        backoff.reset();
      } catch (RuntimeException e) {
        if (!closed) {
          trouble.report(e);
          LockSupport.parkNanos(backoff.next().toNanos());
        }
      }
    }
  }

  private synchronized void changed(JsonNode row) {
    Subscriber known = subscribers.get(row.path("id").asText());
    JsonNode document = row.path("doc");
    if (!row.path("deleted").asBoolean()) {
      put(Subscriber.read(document));
    } else if (known != null && known.revision() < Subscriber.revision(document)) {
      end(known);
    }
  }

  /** Takes in a subscription, unless a later revision is known. */
  synchronized void put(Subscriber subscriber) {
    Subscriber known = subscribers.get(subscriber.documentId());
    if (hasEnded(subscriber.token())
        || (known != null && known.revision() >= subscriber.revision())) {
      return;
    }
    if (known != null && !known.token().equals(subscriber.token())) {
      ended.add(known.token());
    }
    subscribers.put(subscriber.documentId(), subscriber);
    watchers.forEach(Runnable::run);
  }

  synchronized void end(Subscriber subscriber) {
    ended.add(subscriber.token());
    subscribers.computeIfPresent(
        subscriber.documentId(), (id, known) -> hasEnded(known.token()) ? null : known);
    watchers.forEach(Runnable::run);
  }

  boolean hasEnded(String token) {
    return ended.contains(token);
  }

  /** Completes once it has been read through. */
  CompletableFuture<Void> loaded() {
    return loaded.copy();
  }

  List<Subscriber> of(String gateway) {
    String prefix = Subscriber.prefix(gateway);
    return subscribers.values().stream().filter(s -> s.documentId().startsWith(prefix)).toList();
  }

  /** The same subscription with its present data; null if it has ended. */
  @Nullable Subscriber latest(Subscriber subscriber) {
    return hasEnded(subscriber.token()) ? null : subscribers.get(subscriber.documentId());
  }

  /** A watcher is run on each change, and must not block. */
  void watch(Runnable watcher) {
    watchers.add(watcher);
  }

  void unwatch(Runnable watcher) {
    watchers.remove(watcher);
  }

  @Override
  public void close() {
    closed = true;
  }
}
