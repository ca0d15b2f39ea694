package io.amqprelay.relay.configdb;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpHandler;
import com.sun.net.httpserver.HttpServer;
import io.amqprelay.client.connect.Endpoint;
import io.amqprelay.client.connect.TlsTrust;
import io.amqprelay.client.couch.CouchClient;
import io.amqprelay.message.json.Json;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** Against a stand-in for CouchDB. */
class ConfigDocumentTest {
  private final ExecutorService threads = Executors.newCachedThreadPool();
  private final HttpServer server =
      HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);

  ConfigDocumentTest() throws IOException {}

  @AfterEach
  void stop() {
    server.stop(0);
    threads.shutdownNow();
  }

  @Test
  void aLateAnswerDoesNotReplaceANewerRevision() {
    var reads = new AtomicInteger();
    var asked = new CompletableFuture<Boolean>();
    var overtaken = new CompletableFuture<Boolean>();
    var config =
        configOn(
            "[1]",
            exchange -> {
              if (reads.incrementAndGet() == 1) {
                asked.complete(true);
                overtaken.join();
                reply(exchange, 200, "{'_rev': '1-a'}");
              } else {
                reply(exchange, 200, "{'_rev': '2-a', 'listen': [{'id': 'added'}]}");
              }
            });
    var late = CompletableFuture.supplyAsync(config::refresh, threads);
    asked.join();

    config.refresh();
    overtaken.complete(true);

    assertThat(late.join().listener("added")).isPresent();
  }

  @Test
  void aConflictThatCannotBeDeletedIsReported() {
    var leaves = "[{'ok': {'_id': 'config', '_rev': '3-a', 'merged': ['2-b']}},";
    var config =
        configOn(
            "[1, 2, 3]",
            exchange -> {
              if (exchange.getRequestMethod().equals("DELETE")) {
                reply(exchange, 403, "{'error': 'forbidden', 'reason': 'no deletions'}");
              } else {
                reply(exchange, 200, leaves + "{'ok': {'_id': 'config', '_rev': '2-b'}}]");
              }
            });
    config.refresh();

    assertThatThrownBy(config::resolveConflicts)
        .hasMessageContaining("no queue is unbound or deleted")
        .hasMessageContaining("no deletions");
    assertThat(config.isCertain(any -> true)).isFalse();
  }

  private ConfigDocument configOn(String nodes, HttpHandler document) {
    server.createContext("/db/config", document);
    server.createContext(
        "/db/_shards", it -> reply(it, 200, "{'shards': {'00000000-ffffffff': " + nodes + "}}"));
    server.createContext("/db/_bulk_docs", ConfigDocumentTest::takeAll);
    server.createContext("/db/last-good-config", ConfigDocumentTest::takeAndForget);
    server.createContext("/db/declared", ConfigDocumentTest::takeAndForget);
    server.setExecutor(threads);
    server.start();
    var url = "http://127.0.0.1:" + server.getAddress().getPort();
    var couch = new CouchClient(Endpoint.parse(url, "url", "http", 80, 443), new TlsTrust(null));
    return new ConfigDocument(couch.database("db"), () -> {});
  }

  private static void takeAndForget(HttpExchange exchange) throws IOException {
    if (exchange.getRequestMethod().equals("GET")) {
      reply(exchange, 404, "{'error': 'not_found', 'reason': 'missing'}");
    } else {
      reply(exchange, 201, "{'ok': true, 'id': 'any', 'rev': '1-a'}");
    }
  }

  private static void takeAll(HttpExchange exchange) throws IOException {
    var rows = Json.array();
    for (var id : Json.MAPPER.readTree(exchange.getRequestBody()).findValuesAsText("_id")) {
      rows.addObject().put("id", id).put("ok", true);
    }
    reply(exchange, 201, rows.toString());
  }

  private static void reply(HttpExchange exchange, int status, String body) throws IOException {
    try (exchange) {
      exchange.sendResponseHeaders(status, 0);
      exchange.getResponseBody().write(body.replace('\'', '"').getBytes(UTF_8));
    }
  }
}
