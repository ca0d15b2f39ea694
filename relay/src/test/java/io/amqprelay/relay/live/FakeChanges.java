package io.amqprelay.relay.live;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.node.ObjectNode;
import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import io.amqprelay.client.concurrent.DaemonThreads;
import io.amqprelay.client.concurrent.RelayClock;
import io.amqprelay.client.connect.Endpoint;
import io.amqprelay.client.connect.TlsTrust;
import io.amqprelay.client.couch.CouchClient;
import io.amqprelay.config.RelaySettings;
import io.amqprelay.message.json.Json;
import io.amqprelay.store.MessageStore;
import io.amqprelay.store.open.MessageStores;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * A CouchDB that answers only {@code _changes}. The position {@code 7-a} is after seven messages of
 * the copy {@code a}. The copy {@code b} lacks those after {@link #copyBHas}.
 */
final class FakeChanges implements AutoCloseable {
  final AtomicInteger requests = new AtomicInteger();
  final AtomicInteger mostAtOnce = new AtomicInteger();
  final AtomicInteger readsOfCopyB = new AtomicInteger();
  volatile int copyBHas = Integer.MAX_VALUE;
  volatile boolean failing;

  /** Runs after the rows of a catch-up's answer are chosen, and before they are sent. */
  volatile Runnable duringCatchUp = () -> {};

  private final List<String> feeds = new ArrayList<>();
  private final AtomicInteger atOnce = new AtomicInteger();
  private final HttpServer server;
  private final CouchClient couch;

  FakeChanges() throws IOException {
    server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
    server.setExecutor(DaemonThreads.pool("fake changes"));
    server.createContext(
        "/db/_shards", call -> send(call, 200, "{\"shards\":{\"0-ffffffff\":[1]}}"));
    server.createContext("/db/_changes", this::changes);
    server.createContext(
        "/db-periods",
        call ->
            send(call, 404, "{\"error\":\"not_found\",\"reason\":\"Database does not exist.\"}"));
    server.start();
    var url = "http://127.0.0.1:" + server.getAddress().getPort();
    couch = new CouchClient(Endpoint.parse(url, "url", "http", 80, 443), new TlsTrust(null));
  }

  MessageStore feeds() {
    return new MessageStores(couch, RelayClock.SYSTEM).open("db", () -> RelaySettings.DEFAULTS);
  }

  /** Stores a message whose {@code seq} is its number, from 0. */
  synchronized void store(String feed) {
    feeds.add(feed);
    notifyAll();
  }

  synchronized int size() {
    return feeds.size();
  }

  private void changes(HttpExchange call) throws IOException {
    requests.incrementAndGet();
    mostAtOnce.accumulateAndGet(atOnce.incrementAndGet(), Math::max);
    var query = call.getRequestURI().getQuery();
    var since = query.replaceAll(".*since=([^&]*).*", "$1");
    var answer = answer(since.equals("now") ? size() + "-a" : since, query.contains("longpoll"));
    if (!since.equals("now") && !query.contains("longpoll")) {
      duringCatchUp.run();
    }
    atOnce.decrementAndGet();
    send(call, failing ? 500 : 200, answer.toString());
  }

  @SuppressWarnings("WaitNotInLoop") // A long poll may end with no rows.
  private synchronized ObjectNode answer(String since, boolean waits) {
    int from = Integer.parseInt(since.substring(0, since.length() - 2));
    var copy = since.substring(since.length() - 2);
    if (waits && from == size()) {
      try {
        wait(50);
      } catch (InterruptedException e) {
        throw new IllegalStateException(e);
      }
    }
    int end = Math.min(from + 1_000, size());
    if (copy.equals("-b")) {
      readsOfCopyB.incrementAndGet();
      end = Math.min(end, copyBHas);
    }
    var answer = Json.object();
    var rows = answer.putArray("results");
    for (int n = from; n < end; n++) {
      rows.addObject().putNull("seq").putObject("doc").put("feed", feeds.get(n)).put("seq", n);
    }
    return answer.put("last_seq", end + copy);
  }

  private static void send(HttpExchange call, int status, String body) throws IOException {
    try (call) {
      call.getResponseHeaders().set("Connection", "close");
      call.sendResponseHeaders(status, 0);
      call.getResponseBody().write(body.getBytes(UTF_8));
    }
  }

  @Override
  public void close() {
    couch.close();
    server.stop(0);
  }
}
