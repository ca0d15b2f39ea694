package io.amqprelay.gateways.durable;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.amqprelay.client.concurrent.DaemonThreads;
import io.amqprelay.client.connect.ErrorState;
import io.amqprelay.client.connect.ReconnectLoop;
import io.amqprelay.client.couch.Database;
import io.amqprelay.client.couch.Revisions;
import io.amqprelay.gateways.plugin.Subscription;
import io.amqprelay.message.json.Json;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArraySet;
import org.jspecify.annotations.Nullable;

/**
 * Every durable subscription. A thread of its own follows the config database's changes feed.
 * Thread-safe.
 */
public final class SubscriptionRegistry implements AutoCloseable {
  private static final int FAILURES_IN_STATUS = 10;

  private final Database db;
  private final ReconnectLoop loop = new ReconnectLoop(new ErrorState("durable subscriptions"));
  private final Set<Runnable> watchers = new CopyOnWriteArraySet<>();
  private final Map<String, SubscriptionDocument> subscriptions = new ConcurrentHashMap<>();

  /** The tokens of ended subscriptions, since a change that was under way can follow the end. */
  private final Set<String> ended = ConcurrentHashMap.newKeySet();

  private final CompletableFuture<Void> loaded = new CompletableFuture<>();
  private String since = "0";

  public SubscriptionRegistry(Database db) {
    this.db = db;
    DaemonThreads.start("durable-subscriptions", () -> loop.run(this::readChanges));
  }

  private void readChanges() {
    ObjectNode selector = Json.object();
    selector.withObject("/selector/_id").put("$regex", "^" + SubscriptionDocument.PREFIX);
    Map<String, String> query =
        Map.of(
            "feed", loaded.isDone() ? "longpoll" : "normal",
            "timeout", "30000",
            "since", since,
            "include_docs", "true",
            "style", "all_docs",
            "filter", "_selector");
    JsonNode answer = db.queries().query("_changes", query, selector, this::changed);
    since = answer.path("last_seq").asText(since);
    loaded.complete(null);
    loop.succeeded();
  }

  /** A row comes from one copy, which may be behind, or have only one branch of a conflict. */
  private void changed(JsonNode row) {
    String id = row.path("id").asText();
    SubscriptionDocument known = subscriptions.get(id);
    boolean deleted = row.path("deleted").asBoolean();
    if (db.isReplicated() && (deleted ? known != null : row.path("changes").size() > 1)) {
      readFromQuorum(id);
    } else if (!deleted) {
      put(SubscriptionDocument.read(row.path("doc")));
    } else if (known != null
        && known.generation() < Revisions.generation(Revisions.of(row.path("doc")))) {
      end(known);
    }
  }

  /**
   * Adds or replaces a subscription, unless a later revision is known. If its queues are others
   * than before, a replicated database is read first.
   */
  void put(SubscriptionDocument subscription) {
    boolean replicated = db.isReplicated();
    synchronized (this) {
      SubscriptionDocument known = subscriptions.get(subscription.documentId());
      if (known == null || !replicated || known.tokens().equals(subscription.tokens())) {
        if (known == null || known.generation() < subscription.generation()) {
          replace(known, subscription);
        }
        return;
      }
    }
    readFromQuorum(subscription.documentId());
  }

  private void readFromQuorum(String id) {
    boolean applied = false;
    while (!applied) {
      SubscriptionDocument known = subscriptions.get(id);
      applied = applyUnlessChanged(id, known, SubscriptionConflicts.resolve(db, id));
    }
  }

  /** A queue ends only by revisions that descend from the one that had it. */
  private synchronized boolean applyUnlessChanged(
      String id, @Nullable SubscriptionDocument known, Revisions tree) {
    if (!Objects.equals(known, subscriptions.get(id))) {
      return false;
    }
    SubscriptionDocument now =
        tree.live().stream().findFirst().map(SubscriptionDocument::read).orElse(null);
    if (known != null && tree.includes(known.revision())) {
      if (now == null) {
        end(known);
      } else {
        replace(known, now);
      }
    } else if (now != null && (known == null || !known.tokens().equals(now.tokens()))) {
      replace(null, now);
    }
    return true;
  }

  /** Ends the queues that only {@code old} has. */
  private void replace(@Nullable SubscriptionDocument old, SubscriptionDocument now) {
    if (!hasEnded(now.token())) {
      if (old != null) {
        old.tokens().stream().filter(token -> !now.tokens().contains(token)).forEach(ended::add);
      }
      subscriptions.put(now.documentId(), now);
      watchers.forEach(Runnable::run);
    }
  }

  synchronized void end(SubscriptionDocument subscription) {
    ended.addAll(subscription.tokens());
    subscriptions.computeIfPresent(
        subscription.documentId(), (id, known) -> hasEnded(known.token()) ? null : known);
    watchers.forEach(Runnable::run);
  }

  boolean hasEnded(String token) {
    return ended.contains(token);
  }

  /** Completes once the existing subscriptions have been read. */
  CompletableFuture<Void> loaded() {
    return loaded.copy();
  }

  List<SubscriptionDocument> of(String gateway) {
    String prefix = SubscriptionDocument.prefix(gateway);
    return subscriptions.values().stream().filter(s -> s.documentId().startsWith(prefix)).toList();
  }

  /** Adds a gateway's number of subscriptions and its latest failures, once they are known. */
  public void addStatus(String gateway, ObjectNode status) {
    if (!loaded.isDone()) {
      return;
    }
    List<SubscriptionDocument> all = of(gateway);
    ArrayNode failures = status.put("subscriptions", all.size()).putArray("failures");
    List<SubscriptionDocument> failing =
        all.stream()
            .filter(each -> each.lastFailure().isPresent())
            .sorted(
                Comparator.comparing(
                    each -> each.lastFailure().orElseThrow().at(), Comparator.reverseOrder()))
            .limit(FAILURES_IN_STATUS)
            .toList();
    for (SubscriptionDocument each : failing) {
      Subscription.Failure failure = each.lastFailure().orElseThrow();
      ObjectNode json =
          failures.addObject().put("topic", each.topic()).put("subscriber", each.id());
      json.put("at", failure.at().toString()).put("reason", failure.reason());
    }
  }

  /** The subscription of this token, with its present data; null if it has ended. */
  @Nullable SubscriptionDocument latest(String documentId, String token) {
    return hasEnded(token) ? null : subscriptions.get(documentId);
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
    loop.close();
  }
}
