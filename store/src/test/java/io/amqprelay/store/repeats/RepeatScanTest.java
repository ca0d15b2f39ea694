package io.amqprelay.store.repeats;

import static io.amqprelay.store.repeats.TwinRevisionsTest.message;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import io.amqprelay.client.concurrent.RelayClock;
import io.amqprelay.client.connect.Endpoint;
import io.amqprelay.client.connect.TlsTrust;
import io.amqprelay.client.couch.CouchClient;
import io.amqprelay.message.json.Json;
import io.amqprelay.store.periods.PeriodList;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Against a stand-in for a cluster, whose one document has the twins 1-a and 1-b. */
class RepeatScanTest {
  private final List<String> writes = new CopyOnWriteArrayList<>();
  private volatile boolean quorumAlive = true;
  private volatile boolean quorumSurvives = true;
  private volatile String replicationFailures = "[]";
  private HttpServer server;
  private CouchClient couch;
  private RepeatScan scan;

  @BeforeEach
  void start() throws IOException {
    server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
    server.createContext("/", this::answer);
    server.start();
    var url = "http://127.0.0.1:" + server.getAddress().getPort();
    couch = new CouchClient(Endpoint.parse(url, "url", "http", 80, 443), new TlsTrust(null));
    scan = new RepeatScan(couch.database("db"), null, () -> PeriodList.NONE, RelayClock.SYSTEM);
  }

  @AfterEach
  void stop() {
    couch.close();
    server.stop(0);
  }

  @Test
  void theLoserIsDeletedOnlyOnceAQuorumHoldsTheWinner() {
    quorumSurvives = false;
    scan.step(List.of(), false, () -> true);
    scan.step(List.of(), false, () -> true);
    assertThat(writes).containsExactly("replicate 1-b");

    writes.clear();
    quorumAlive = true;
    quorumSurvives = true;
    scan.step(List.of(), false, () -> true);
    assertThat(writes).containsExactly("replicate 1-b", "delete rev=1-a", "checkpoint");
  }

  @Test
  void aWinnerThatCannotBeWrittenKeepsItsTwin() {
    replicationFailures = "[{'error': 'unknown_error', 'reason': 'disk'}]";
    scan.step(List.of(), false, () -> true);
    replicationFailures = "[{'error': 'forbidden', 'reason': 'read-only'}]";
    scan.step(List.of(), false, () -> true);
    assertThat(writes).containsExactly("replicate 1-b", "replicate 1-b", "checkpoint");
  }

  @Test
  void aRelayThatNoLongerLeadsWritesNothing() {
    scan.step(List.of(), false, () -> false);
    assertThat(writes).isEmpty();
  }

  private void answer(HttpExchange exchange) throws IOException {
    var body = Json.MAPPER.readTree(exchange.getRequestBody());
    switch (exchange.getRequestMethod() + " " + exchange.getRequestURI().getPath()) {
      case "GET /db/_shards" ->
          reply(exchange, 200, "{'shards': {'00000000-ffffffff': [1, 2, 3]}}");
      case "GET /db/_changes" -> {
        var rows =
            exchange.getRequestURI().getQuery().contains("since=0")
                ? "{'id': 'm1', 'changes': [{'rev': '1-b'}, {'rev': '1-a'}]}"
                : "";
        reply(exchange, 200, "{'results': [" + rows + "], 'last_seq': '2-x'}");
      }
      case "POST /db/_bulk_get" -> {
        var results = "{'results': [{'docs': [{'ok': %s}]}, {'docs': [{'ok': %s}]}]}";
        reply(exchange, 200, results.formatted(message("1-a"), message("1-b")));
      }
      case "POST /db/_bulk_docs" -> {
        if (body.has("new_edits")) {
          writes.add("replicate " + body.at("/docs/0/_rev").asText());
          quorumAlive = quorumSurvives;
          reply(exchange, 201, replicationFailures);
        } else {
          reply(exchange, quorumAlive ? 201 : 202, "[{'ok': true}]");
        }
      }
      case "DELETE /db/m1" -> {
        writes.add("delete " + exchange.getRequestURI().getQuery());
        reply(exchange, 200, "{'ok': true, 'id': 'm1', 'rev': '2-a'}");
      }
      case "PUT /db/_local/amqp-relay-twins" -> {
        writes.add("checkpoint");
        reply(exchange, 201, "{'ok': true, 'id': '_local/amqp-relay-twins', 'rev': '0-1'}");
      }
      default -> reply(exchange, 404, "{'error': 'not_found', 'reason': 'missing'}");
    }
  }

  private static void reply(HttpExchange exchange, int status, String json) throws IOException {
    try (exchange) {
      exchange.sendResponseHeaders(status, 0);
      exchange.getResponseBody().write(json.replace('\'', '"').getBytes(UTF_8));
    }
  }
}
