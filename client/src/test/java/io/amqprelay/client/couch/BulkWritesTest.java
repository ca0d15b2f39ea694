package io.amqprelay.client.couch;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.JsonNode;
import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import io.amqprelay.client.connect.Endpoint;
import io.amqprelay.client.connect.TlsTrust;
import io.amqprelay.message.document.NewDocument;
import io.amqprelay.message.json.Json;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Stream;
import java.util.zip.CRC32;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Against stand-ins for a cluster's nodes, which answer as those of CouchDB 3.3 were seen to. */
class BulkWritesTest {
  private static final Duration TIMEOUT = Duration.ofSeconds(20);
  private static final String SHARDS =
      "{\"shards\": {\"00000000-7fffffff\": [1, 2, 3], \"80000000-ffffffff\": [1, 2, 3]}}";

  private final List<HttpServer> servers = new ArrayList<>();
  private final List<String> requests = new CopyOnWriteArrayList<>();
  private final Set<String> stored = ConcurrentHashMap.newKeySet();
  private final Set<String> onFirstCopyAlone = ConcurrentHashMap.newKeySet();
  private volatile boolean quorumAlive = true;
  private volatile boolean oneCopySilent;
  private volatile int bulkGetStatus = 200;
  private volatile @Nullable String bulkGetRowError;
  private volatile @Nullable Set<String> onCutOffNode;

  @AfterEach
  void stop() {
    servers.forEach(server -> server.stop(0));
  }

  @Test
  void aConflictCountsOnlyWhileAQuorumAnswers() {
    var writes = database(node(this::answer)).bulkWrites();
    quorumAlive = false;

    for (int attempt = 0; attempt < 2; attempt++) {
      assertThatThrownBy(() -> writes.write(documents("a"), TIMEOUT))
          .hasMessageContaining("202: the write quorum was missed");
    }

    quorumAlive = true;
    assertThat(errors(writes.write(documents("a", "b"), TIMEOUT))).containsExactly("conflict", "");
  }

  @Test
  void aConflictThatTheFirstCopySettledCountsOnlyOnceAQuorumHoldsTheDocument() {
    var writes = database(node(this::answer)).bulkWrites();
    onFirstCopyAlone.add("a");

    assertThatThrownBy(() -> writes.write(documents("a", "b"), TIMEOUT))
        .hasMessageContaining("no write quorum holds it");
    oneCopySilent = true;
    for (int attempt = 0; attempt < 2; attempt++) {
      assertThatThrownBy(() -> writes.write(documents("a"), Duration.ofSeconds(1)))
          .hasMessageContaining(oneCopySilent ? "does not answer" : "no write quorum holds it");
      oneCopySilent = false;
    }

    stored.add("a");
    assertThat(errors(writes.write(documents("a", "c"), TIMEOUT))).containsExactly("conflict", "");
    assertThat(stored).containsExactlyInAnyOrder("a", "b", "c");
  }

  @ParameterizedTest
  @CsvSource({
    "500, error, internal_server_error, 500",
    "201, insufficient_storage, database_dir is too full, 507"
  })
  void aFullDiskIsNamedAndFailsTheWholeWrite(int status, String error, String reason, int thrown) {
    var rows = Json.array();
    rows.addObject().put("id", "a").put("error", error).put("reason", reason);
    var node =
        node(
            exchange -> {
              boolean write = exchange.getRequestMethod().equals("POST");
              var oneCopy = "{\"shards\": {\"00000000-ffffffff\": [1]}}";
              reply(exchange, write ? status : 200, write ? rows.toString() : oneCopy);
            });

    assertThatThrownBy(() -> database(node).bulkWrites().write(documents("a"), TIMEOUT))
        .hasMessageContaining("its disk is full")
        .matches(e -> ((CouchException) e).status() == thrown);
  }

  @Test
  void afterATimeoutWhatExistsIsLookedUpButStillNeedsAQuorum() {
    var writes = database(node(this::answer)).bulkWrites();
    stored.add("b");
    oneCopySilent = true;
    assertThatThrownBy(() -> writes.write(documents("a", "b"), Duration.ofMillis(300)))
        .matches(e -> ((CouchException) e).isTimeout());

    var response = writes.write(documents("c", "b", "d"), TIMEOUT);

    assertThat(errors(response)).containsExactly("", "conflict", "");
    assertThat(response.rows()).map(row -> row.get("id").asText()).containsExactly("c", "b", "d");
    quorumAlive = false;
    assertThatThrownBy(() -> writes.write(documents("b"), TIMEOUT)).hasMessageContaining("202");
  }

  @Test
  void aLookUpThatABalancerSendsToACutOffNodeConfirmsNothing() {
    var writes = database(node(this::answer)).bulkWrites();
    stored.add("b");
    oneCopySilent = true;
    assertThatThrownBy(() -> writes.write(documents("b"), Duration.ofMillis(300)))
        .matches(e -> ((CouchException) e).isTimeout());

    onCutOffNode = Set.of("a");
    assertThatThrownBy(() -> writes.write(documents("a"), TIMEOUT)).hasMessageContaining("cut off");
    assertThatThrownBy(() -> writes.held(List.of("a"), TIMEOUT)).hasMessageContaining("cut off");

    onCutOffNode = null;
    var before = Set.copyOf(stored);
    assertThat(errors(writes.write(documents("a"), TIMEOUT))).containsExactly("");
    assertThat(stored).filteredOn(id -> !before.contains(id)).containsExactly("a");
  }

  @Test
  void idsThatNoCopyHasAreRuledOutByOneRequest() {
    var writes = database(node(this::answer)).bulkWrites();
    stored.add("b");

    assertThat(writes.held(List.of("a", "c"), TIMEOUT)).isEmpty();
    assertThat(requests).containsExactly("GET /db/_shards", "POST /db/_bulk_get");
    assertThat(writes.held(List.of("a", "b"), TIMEOUT)).containsExactly("b");
  }

  @Test
  void aNodeThatFailsOrIsSilentRulesOutNoId() {
    var writes = database(node(this::answer)).bulkWrites();
    var ids = List.of("a", "b");
    stored.add("b");

    bulkGetRowError = "internal_fabric_error";
    assertThat(writes.held(ids, TIMEOUT)).containsExactly("b");
    bulkGetStatus = 412;
    assertThat(writes.held(ids, TIMEOUT)).containsExactly("b");
    oneCopySilent = true;
    assertThatThrownBy(() -> writes.held(ids, Duration.ofMillis(300)))
        .matches(e -> ((CouchException) e).isTimeout());
    assertThat(writes.held(ids, TIMEOUT)).containsExactly("b");
  }

  @Test
  void whatIsUnknownIsNeverGuessed() {
    var writes = database(node(this::answer)).bulkWrites();
    var ids = List.of("a", "b");
    stored.add("b");
    oneCopySilent = true;
    assertThatThrownBy(() -> writes.held(ids, Duration.ofMillis(300)))
        .matches(e -> ((CouchException) e).isTimeout());
    oneCopySilent = false;
    assertThat(writes.unknown(ids)).as("after a timeout").containsExactly("a");

    bulkGetRowError = "internal_fabric_error";
    assertThatThrownBy(() -> writes.unknown(ids)).hasMessageContaining("could not look");
    bulkGetRowError = null;
    for (int status : List.of(412, 500)) {
      bulkGetStatus = status;
      assertThatThrownBy(() -> writes.unknown(ids)).isInstanceOf(CouchException.class);
    }
  }

  @Test
  void ofTwoNodesOneWithAnEmptyDiskDoesNotMakeTheDatabaseMissing() {
    var down = node(this::answer);
    servers.get(0).stop(0);
    var wiped = node(this::answerAsWiped);

    database(wiped, node(this::answer)).create();

    assertThat(requests).containsExactly("wiped GET /db/_shards", "GET /db/_shards");
    for (var db : List.of(database(wiped, down), database(down, wiped))) {
      assertThatThrownBy(() -> db.read("id"))
          .matches(e -> ((CouchException) e).isMissingDatabase());
    }
  }

  @Test
  void aNodeThatIsDownOrHasLostTheDatabaseIsLeftForTheNext() {
    var down = node(this::answer);
    servers.get(0).stop(0);
    var wiped = node(this::answerAsWiped);
    var db = database(down, wiped, node(this::answer));

    db.create();

    assertThat(errors(db.bulkWrites().write(documents("a"), TIMEOUT))).containsExactly("");
    assertThat(requests)
        .containsExactly("wiped GET /db/_shards", "GET /db/_shards", "POST /db/_bulk_docs");
  }

  @Test
  void aNodeThatMissesItsQuorumIsNotLeftForASilentOne() {
    var writes = database(node(this::answer), node(silent -> {}), node(this::answer)).bulkWrites();
    quorumAlive = false;
    assertThatThrownBy(() -> writes.write(documents("a"), TIMEOUT)).hasMessageContaining("202");

    quorumAlive = true;
    assertThat(errors(writes.write(documents("b"), TIMEOUT))).containsExactly("");
  }

  @Test
  void aNodeThatWasFoundSilentIsNotAskedWhetherADatabaseExists() {
    var askedSilent = new CopyOnWriteArrayList<String>();
    var db =
        database(
            node(this::answerAsWiped),
            node(silent -> askedSilent.add(silent.getRequestURI().getPath())),
            node(this::answerAsWiped));
    assertThat(db.exists()).isFalse();
    askedSilent.clear();

    assertThat(db.exists()).isFalse();

    assertThat(askedSilent).isEmpty();
  }

  @Test
  void aDatabaseIsMissingOnlyIfMostNodesSaySo() {
    var down = node(this::answer);
    var alsoDown = node(this::answer);
    servers.forEach(server -> server.stop(0));
    var wiped = node(this::answerAsWiped);

    assertThatThrownBy(database(wiped, down, alsoDown)::create).hasMessageContaining("be reached");
    assertThat(requests).noneMatch(it -> it.contains("PUT"));
    assertThatThrownBy(() -> database(wiped, down, node(this::answerAsWiped)).read("id"))
        .matches(e -> ((CouchException) e).isMissingDatabase());
  }

  @Test
  void aSilentNodeDoesNotHoldUpAQueryOfAMissingDatabase() {
    var db = database(node(this::answerAsWiped), node(silent -> {}), node(this::answerAsWiped));

    assertThatThrownBy(() -> db.queries().documents(null, 1))
        .matches(e -> ((CouchException) e).isMissingDatabase());
  }

  @Test
  void eachShardHasAProbe() throws IOException {
    var ranges = List.of("00000000-00ffffff", "01000000-fffeffff", "ffff0000-ffffffff");
    var layout = Json.object();
    ranges.forEach(range -> layout.withObjectProperty("shards").putArray(range).add("node"));

    var probes = QuorumProbes.of(layout);

    assertThat(probes.replicated()).isFalse();
    assertThat(QuorumProbes.of(Json.MAPPER.readTree(SHARDS)).replicated()).isTrue();
    for (int i = 0; i < ranges.size(); i++) {
      var crc = new CRC32();
      crc.update(probes.documents().get(i).id().getBytes(UTF_8));
      assertThat("%08x".formatted(crc.getValue()))
          .isBetween(ranges.get(i).substring(0, 8), ranges.get(i).substring(9));
    }
  }

  private void answerAsWiped(HttpExchange exchange) throws IOException {
    requests.add("wiped " + exchange.getRequestMethod() + " " + exchange.getRequestURI());
    reply(exchange, 404, "{\"error\": \"not_found\", \"reason\": \"Database does not exist.\"}");
  }

  private void answer(HttpExchange exchange) throws IOException {
    var path = exchange.getRequestURI().getPath();
    requests.add(exchange.getRequestMethod() + " " + path);
    var body = Json.MAPPER.readTree(exchange.getRequestBody());
    var rows = Json.array();
    if (path.endsWith("_shards")) {
      reply(exchange, 200, SHARDS);
    } else if (path.endsWith("_all_docs")) {
      for (var key : body.get("keys")) {
        if (requireNonNullElse(onCutOffNode, stored).contains(key.asText())) {
          rows.addObject().put("id", key.asText()).putObject("value").put("rev", "1-x");
        } else {
          rows.addObject().put("key", key.asText()).put("error", "not_found");
        }
      }
      reply(exchange, 200, Json.object().set("rows", rows).toString());
    } else if (path.endsWith("_revs_diff")) {
      var lacking = Json.object();
      body.fieldNames().forEachRemaining(lacking::putObject);
      reply(exchange, 200, lacking.toString());
    } else if (path.endsWith("_bulk_get")) {
      answerBulkGet(exchange, body);
    } else {
      for (var document : body.get("docs")) {
        var id = document.get("_id").asText();
        var row = rows.addObject().put("id", id);
        if (document.has("_deleted")) {
          stored.remove(id);
          row.put("ok", true).put("rev", "0-0");
        } else if (!onFirstCopyAlone.contains(id) && stored.add(id)) {
          row.put("ok", true).put("rev", "1-x");
        } else {
          row.put("error", "conflict");
        }
      }
      if (!oneCopySilent || rows.findValue("error") == null) {
        reply(exchange, quorumAlive || rows.findValue("ok") == null ? 201 : 202, rows.toString());
      }
    }
  }

  private void answerBulkGet(HttpExchange exchange, JsonNode body) throws IOException {
    var results = Json.array();
    for (var wanted : body.get("docs")) {
      var id = wanted.get("id").asText();
      var leaf = results.addObject().put("id", id).putArray("docs").addObject();
      if (bulkGetRowError == null && requireNonNullElse(onCutOffNode, stored).contains(id)) {
        leaf.putObject("ok").put("_id", id);
      } else {
        leaf.putObject("error").put("error", requireNonNullElse(bulkGetRowError, "not_found"));
      }
    }
    if (!oneCopySilent) {
      reply(exchange, bulkGetStatus, Json.object().set("results", results).toString());
    }
  }

  private static void reply(HttpExchange exchange, int status, String body) throws IOException {
    try (exchange) {
      exchange.sendResponseHeaders(status, 0);
      exchange.getResponseBody().write(body.getBytes(UTF_8));
    }
  }

  private String node(com.sun.net.httpserver.HttpHandler handler) {
    try {
      var server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
      server.createContext("/", handler);
      server.start();
      servers.add(server);
      return "127.0.0.1:" + server.getAddress().getPort();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private static Database database(String... nodes) {
    var endpoint = Endpoint.parse("http://" + String.join(",", nodes), "url", "http", 80, 443);
    return new CouchClient(endpoint, new TlsTrust(null)).database("db");
  }

  private static List<NewDocument> documents(String... ids) {
    return Stream.of(ids)
        .map(id -> NewDocument.of(Json.object().put("_id", id), Map.of()))
        .toList();
  }

  private static List<String> errors(BulkWrites.Response response) {
    return response.rows().stream().map(row -> row.path("error").asText()).toList();
  }
}
