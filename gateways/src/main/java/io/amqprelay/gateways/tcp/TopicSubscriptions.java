package io.amqprelay.gateways.tcp;

import io.amqprelay.gateways.plugin.Handle;
import io.amqprelay.gateways.plugin.Message;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;

/**
 * Which client is subscribed to what. The relay sees one subscriber for each topic, however many
 * clients share it. Owned by the server's thread.
 */
final class TopicSubscriptions {
  private static final String SUBSCRIBER = "clients";

  /** Each client maps to whether it {@link Request.SubscribeUnquoted wrote the name unquoted}. */
  private record Topic(
      String name, CompletableFuture<Void> bound, Map<TcpConnection, Boolean> clients) {}

  private final Handle relay;
  private final Consumer<Message> receiver;
  private final Map<String, Topic> byName = new HashMap<>();
  private final Map<TcpConnection, Set<String>> byClient = new HashMap<>();
  private int subscriptions;

  TopicSubscriptions(Handle relay, Consumer<Message> receiver) {
    this.relay = relay;

    this.receiver = receiver;
  }

  /** See {@link Topic}. */
  Map<TcpConnection, Boolean> subscribers(String name) {
    Topic topic = byName.get(name);
    return topic == null ? Map.of() : topic.clients;
  }

  /** Completes once the subscription is in force, and fails if it is past a limit. */
  CompletableFuture<Void> subscribe(TcpConnection client, String name, boolean unquoted) {
    Set<String> own = byClient.computeIfAbsent(client, unused -> new HashSet<>());
    if (own.contains(name)) {
      subscribers(name).put(client, unquoted);
      return CompletableFuture.completedFuture(null);
    }
    if (own.size() >= TcpLimits.SUBSCRIPTIONS_PER_CONNECTION) {
      return refusal(
          "a connection may have " + TcpLimits.SUBSCRIPTIONS_PER_CONNECTION + " subscriptions");
    }
    if (subscriptions >= TcpLimits.SUBSCRIPTIONS) {
      return refusal("the gateway has " + TcpLimits.SUBSCRIPTIONS + " subscriptions already");
    }
    if (byName.size() >= TcpLimits.TOPICS && !byName.containsKey(name)) {
      return refusal("the gateway has subscribers to " + TcpLimits.TOPICS + " topics already");
    }
    Topic topic = byName.computeIfAbsent(name, this::open);
    topic.clients.put(client, unquoted);
    own.add(topic.name);
    subscriptions++;
    return topic.bound;
  }

  private Topic open(String name) {
    return new Topic(name, relay.subscribe(name, SUBSCRIBER, receiver), new LinkedHashMap<>());
  }

  private static CompletableFuture<Void> refusal(String cause) {
    return CompletableFuture.failedFuture(new IllegalStateException(cause));
  }

  void unsubscribe(TcpConnection client, String name) {
    Topic topic = byName.get(name);
    Set<String> own = byClient.get(client);
    if (topic == null || own == null || !own.remove(name)) {
      return;
    }
    subscriptions--;
    topic.clients.remove(client);
    if (topic.clients.isEmpty()) {
      byName.remove(name);
      relay.unsubscribe(name, SUBSCRIBER);
    }
  }

  void unsubscribeAll(TcpConnection client) {
    List.copyOf(byClient.getOrDefault(client, Set.of())).forEach(name -> unsubscribe(client, name));
    byClient.remove(client);
  }
}
