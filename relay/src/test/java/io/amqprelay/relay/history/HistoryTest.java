package io.amqprelay.relay.history;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import io.amqprelay.client.connect.Endpoint;
import io.amqprelay.client.connect.TlsTrust;
import io.amqprelay.client.couch.CouchClient;
import io.amqprelay.message.filter.DateRange;
import io.amqprelay.message.json.Json;
import io.amqprelay.message.select.Selection;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.NavigableMap;
import java.util.concurrent.ConcurrentSkipListMap;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** Against a stand-in for CouchDB. */
class HistoryTest {
  private final HttpServer server =
      HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
  private final NavigableMap<String, JsonNode> documents = new ConcurrentSkipListMap<>();
  private final List<String> warnings = new ArrayList<>();
  private final CouchClient couch;
  private final History history;
  private volatile boolean readOnly;

  HistoryTest() throws IOException {
    server.createContext("/", this::serve);
    server.start();
    couch =
        new CouchClient(
            Endpoint.parse(
                "http://127.0.0.1:" + server.getAddress().getPort(), "url", "http", 80, 443),
            new TlsTrust(null));
    history = new History(couch.database("config"), warnings::add);
  }

  private void serve(HttpExchange call) throws IOException {
    try (call) {
      ObjectNode answer = Json.object();
      if (call.getRequestMethod().equals("GET")) {
        var rows = answer.putArray("rows");
        documents.descendingMap().values().forEach(it -> rows.addObject().set("doc", it));
      } else if (readOnly) {
        answer.put("error", "forbidden").put("reason", "read only");
      } else {
        JsonNode document = Json.MAPPER.readTree(call.getRequestBody());
        documents.put(document.get("_id").asText(), document);
        answer.put("id", document.get("_id").asText()).put("rev", "1-a");
      }
      call.sendResponseHeaders(answer.has("error") ? 403 : 200, 0);
      call.getResponseBody().write(Json.bytes(answer));
    }
  }

  @AfterEach
  void stop() {
    couch.close();
    server.stop(0);
  }

  private List<String> records(String field) {
    return history.page(null, 10).history().stream().map(it -> it.get(field).asText()).toList();
  }

  @Test
  void workIsRecordedBeforeItStartsAndWithItsCountWhenItFails() {
    assertThatThrownBy(
            () ->
                history.during(
                    "ada",
                    "retry",
                    "in db",
                    () -> 3,
                    () -> {
                      assertThat(records("count")).containsExactly("null");
                      throw new IllegalStateException("cut off");
                    }))
        .hasMessage("cut off");
    history.during("bob", "retry", "in db", () -> 4, () -> true);

    assertThat(records("count")).containsExactly("4", "3");
    assertThat(records("finished")).containsExactly("true", "false");
  }

  @Test
  void theCallsOfOneRunAndUserShareARecordThatIsFinishedByTheLast() {
    history.duringRun("a", "ada", "retry", "in db", () -> 2, () -> false);
    history.duringRun("a", "bob", "retry", "in db", () -> 10, () -> false);
    history.duringRun("b", "ada", "retry", "in db", () -> 20, () -> false);
    history.duringRun("a", "ada", "retry", "in db", () -> 3, () -> true);

    assertThat(records("count")).containsExactly("20", "10", "5");
    assertThat(records("finished")).containsExactly("false", "false", "true");
  }

  @Test
  void aRecordThatCannotBeWrittenIsAWarning() {
    readOnly = true;

    assertThat(history.during("ada", "export", "in db", () -> 1, () -> "done")).isEqualTo("done");
    assertThat(warnings).singleElement().asString().contains("not recorded", "read only");
  }

  @Test
  void anEditThatARelayFoundIsShownOnceUnderItsAuthor() {
    history.add(History.UNKNOWN, "listeners", "added a", 1);
    history.add("ada", "listeners", "added a", 1);
    history.add(History.UNKNOWN, "listeners", "added b", 1);

    assertThat(records("by")).containsExactly(History.UNKNOWN, "ada");
  }

  @Test
  void ofASelectionsValuesOnlyTheDatesAreKept() {
    Selection selection =
        Selection.ALL
            .withFeeds(List.of("user.grace"), "feed")
            .withPatterns(List.of("grace.#"), "match")
            .withIds("grace", "grace")
            .withDocumentIds(List.of("grace"), "id")
            .withDates(new DateRange(Instant.parse("2026-01-01T00:00:00Z"), Instant.MAX));

    assertThat(History.describe("db", selection))
        .isEqualTo(
            "in db, by feed, pattern, correlation id, message id, id, since 2026-01-01T00:00:00Z");
  }
}
