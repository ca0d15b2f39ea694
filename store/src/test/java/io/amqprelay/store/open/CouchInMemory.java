package io.amqprelay.store.open;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.google.common.base.Splitter;
import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import io.amqprelay.client.connect.Endpoint;
import io.amqprelay.client.connect.TlsTrust;
import io.amqprelay.client.couch.CouchClient;
import io.amqprelay.client.couch.Revisions;
import io.amqprelay.message.json.Json;
import io.amqprelay.store.changes.ChangeFeed;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * As much of a single CouchDB as a store uses, but for views and purges. The real one is set
 * against the store in {@code StoreModelIT}.
 */
final class CouchInMemory implements AutoCloseable {

  final AtomicInteger requests = new AtomicInteger();
  final NavigableMap<String, Db> databases = new ConcurrentSkipListMap<>();

  /** Sees each request's method and path, such as {@code GET /db/_changes}; true makes it fail. */
  volatile Predicate<String> fails = request -> false;

  private final HttpServer server;
  final CouchClient client;

  /** A document's latest revision. A deleted one has no JSON. */
  record Stored(String rev, long seq, ObjectNode json) {}

  static final class Db {
    final NavigableMap<String, Stored> documents = new TreeMap<>();
    JsonNode security = Json.object();
    long seq;

    Db copy() {
      Db copy = new Db();
      copy.documents.putAll(documents);
      copy.security = security;
      copy.seq = seq;
      return copy;
    }

    List<String> ids() {
      return documents.entrySet().stream()
          .filter(it -> it.getValue().json != null && !it.getKey().startsWith("_local/"))
          .map(Map.Entry::getKey)
          .toList();
    }

    ObjectNode get(String id) {
      return documents.containsKey(id) ? documents.get(id).json : null;
    }

    ObjectNode put(String id, String rev, ObjectNode json) {
      Stored old = documents.get(id);
      if (!Objects.equals(old == null || old.json == null ? null : old.rev, rev)) {
        return Json.object().put("id", id).put("error", "conflict");
      }
      String next = (old == null ? 1 : Revisions.generation(old.rev) + 1) + "-a";
      documents.put(
          id,
          new Stored(
              next,
              id.startsWith("_local/") ? 0 : ++seq,
              json == null ? null : json.deepCopy().put("_id", id).put("_rev", next)));
      return Json.object().put("id", id).put("rev", next).put("ok", true);
    }

    void delete(String id) {
      put(id, documents.get(id).rev, null);
    }
  }

  private record Reply(int status, Object body) {}

  CouchInMemory() throws IOException {
    server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
    server.createContext("/", this::serve);
    server.start();
    client =
        new CouchClient(
            Endpoint.parse(
                "http://127.0.0.1:" + server.getAddress().getPort(), "url", "http", 80, 443),
            new TlsTrust(null));
  }

  private void serve(HttpExchange call) throws IOException {
    try (call) {
      requests.incrementAndGet();
      Map<String, String> query = new HashMap<>();
      Splitter.on('&')
          .omitEmptyStrings()
          .split(requireNonNullElse(call.getRequestURI().getQuery(), ""))
          .forEach(pair -> query.put(pair.replaceFirst("=.*", ""), pair.replaceFirst(".*?=", "")));
      String[] path = (call.getRequestURI().getPath().substring(1) + "/").split("/", 2);
      Reply reply =
          fails.test(call.getRequestMethod() + " " + call.getRequestURI().getPath())
              ? new Reply(500, Map.of("error", "error", "reason", "a damaged file"))
              : answer(
                  call.getRequestMethod(),
                  path[0],
                  path[1].replaceFirst("/+$", ""),
                  query,
                  Json.MAPPER.readTree(call.getRequestBody()));
      byte[] body =
          reply.body instanceof byte[] bytes ? bytes : Json.MAPPER.writeValueAsBytes(reply.body);
      call.getResponseHeaders().set("Content-Type", "application/json");
      call.sendResponseHeaders(reply.status, body.length);
      call.getResponseBody().write(body);
    }
  }

  private Reply answer(
      String method, String name, String path, Map<String, String> query, JsonNode body)
      throws IOException {
    Db db = databases.get(name);
    if (name.isEmpty()) {
      return new Reply(200, Map.of());
    } else if (name.equals("_all_dbs")) {
      return new Reply(
          200,
          databases
              .subMap(
                  query.get("start_key").replace("\"", ""), query.get("end_key").replace("\"", ""))
              .keySet());
    } else if (path.isEmpty() && method.equals("PUT")) {
      return new Reply(databases.putIfAbsent(name, new Db()) == null ? 201 : 412, Map.of());
    } else if (db == null) {
      return missing("Database does not exist.");
    }
    return switch (method + " " + path) {
      case "GET " ->
          new Reply(
              200,
              Map.of(
                  "sizes",
                  Map.of("file", 16_000 + 300 * db.ids().size()),
                  "doc_count",
                  db.ids().size(),
                  "update_seq",
                  db.seq + "-a",
                  "purge_seq",
                  "0-a"));
      case "DELETE " -> new Reply(200, Map.of("ok", databases.remove(name) != null));
      case "GET _shards" ->
          new Reply(200, Map.of("shards", Map.of("00000000-ffffffff", List.of(1))));
      case "GET _security", "PUT _security" -> {
        db.security = body.isObject() ? body : db.security;
        yield new Reply(200, db.security);
      }
      case "GET _changes" -> changes(db, query);
      case "GET _all_docs" ->
          rows(
              db,
              db.ids().stream()
                  .filter(
                      id -> id.compareTo(query.getOrDefault("startkey", "").replace("\"", "")) >= 0)
                  .limit(Long.parseLong(query.getOrDefault("limit", "1000000"))));
      case "GET _design_docs" ->
          rows(db, db.ids().stream().filter(id -> id.startsWith("_design/")));
      case "POST _all_docs" -> rows(db, body.get("keys").valueStream().map(JsonNode::asText));
      case "POST _bulk_get" ->
          new Reply(
              200,
              Map.of(
                  "results",
                  body.findValuesAsText("id").stream()
                      .map(
                          id ->
                              Map.of(
                                  "docs",
                                  db.get(id) == null
                                      ? List.of()
                                      : List.of(Map.of("ok", db.get(id)))))
                      .toList()));
      case "POST _revs_diff" ->
          new Reply(
              200,
              body.propertyStream()
                  .filter(it -> db.get(it.getKey()) == null)
                  .collect(Collectors.toMap(Map.Entry::getKey, it -> Map.of())));
      case "POST _bulk_docs" ->
          new Reply(
              201,
              body.get("docs")
                  .valueStream()
                  .map(
                      it ->
                          db.put(
                              it.get("_id").asText(),
                              it.path("_rev").textValue(),
                              it.has("_deleted") ? null : (ObjectNode) it))
                  .toList());
      default -> document(method, db, path, query, body);
    };
  }

  private static Reply document(
      String method, Db db, String path, Map<String, String> query, JsonNode body)
      throws IOException {
    if (!method.equals("GET")) {
      ObjectNode row =
          db.put(
              path,
              query.getOrDefault("rev", body.path("_rev").textValue()),
              body instanceof ObjectNode json ? json : null);
      return new Reply(row.has("error") ? 409 : 201, row);
    } else if (path.matches("_design/.*/_.*")) {
      return new Reply(200, Map.of("rows", List.of()));
    }
    String[] parts = path.startsWith("_") ? new String[] {path} : path.split("/", 2);
    ObjectNode json = db.get(parts[0]);
    return json == null
        ? missing("missing")
        : new Reply(
            200,
            parts.length == 1
                ? json
                : json.path("_attachments").path(parts[1]).path("data").binaryValue());
  }

  private static Reply missing(String reason) {
    return new Reply(404, Map.of("error", "not_found", "reason", reason));
  }

  private static Reply rows(Db db, Stream<String> ids) {
    return new Reply(
        200,
        Map.of(
            "rows",
            ids.map(
                    id ->
                        db.get(id) == null
                            ? Map.of("error", "not_found")
                            : Map.of(
                                "id",
                                id,
                                "value",
                                Map.of("rev", db.documents.get(id).rev),
                                "doc",
                                db.get(id)))
                .toList()));
  }

  private static Reply changes(Db db, Map<String, String> query) {
    String since = query.getOrDefault("since", "0");
    long after = since.equals("now") ? db.seq : ChangeFeed.updates(since);
    var all =
        db.documents.entrySet().stream()
            .filter(it -> it.getValue().seq > after)
            .sorted(
                Comparator.comparingLong(
                    it -> it.getValue().seq * (query.containsKey("descending") ? -1 : 1)))
            .toList();
    ObjectNode answer = Json.object();
    ArrayNode rows = answer.putArray("results");
    long last = after;
    for (var each :
        all.subList(
            0, Math.min(all.size(), Integer.parseInt(query.getOrDefault("limit", "1000000"))))) {
      Stored stored = each.getValue();
      last = stored.seq;
      ObjectNode row =
          rows.addObject()
              .put("id", each.getKey())
              .put("seq", last + "-a")
              .put("deleted", stored.json == null);
      row.putArray("changes").addObject().put("rev", stored.rev);
      if ("true".equals(query.get("include_docs"))) {
        row.set("doc", stored.json);
      }
    }
    return new Reply(
        200, answer.put("last_seq", last + "-a").put("pending", all.size() - rows.size()));
  }

  @Override
  public void close() {
    client.close();
    server.stop(0);
  }
}
