package io.amqprelay.client.couch;

import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.amqprelay.message.json.Json;
import java.io.IOException;
import java.io.InputStream;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.ektorp.CouchDbConnector;
import org.ektorp.ViewQuery;
import org.ektorp.http.HttpResponse;
import org.ektorp.http.URI;
import org.jspecify.annotations.Nullable;

/** The queries of one database, whose rows are streamed. Each throws {@link CouchException}. */
public final class DatabaseQueries {
  private final CouchHttpClient http;
  private final CouchDbConnector connector;

  DatabaseQueries(CouchHttpClient http, CouchDbConnector connector) {
    this.http = http;
    this.connector = connector;
  }

  /** A view of a design document. */
  public record View(String design, String name) {
    private String path() {
      return design + "/_view/" + name;
    }

    private ViewQuery query() {
      return new ViewQuery(Json.MAPPER).designDocId(design).viewName(name);
    }
  }

  /** The database's {@code doc_count}, {@code update_seq} and so on. */
  public JsonNode info() {
    return query("", Map.of(), null, row -> {});
  }

  /** The rows of each of several queries, by one request. */
  public List<JsonNode> several(View view, List<ObjectNode> queries) {
    ObjectNode body = Json.object();
    body.putArray("queries").addAll(queries);
    List<JsonNode> answers = new ArrayList<>();
    query(view.path() + "/queries", Map.of(), body, answers::add);
    answers.forEach(this::checkNoError);
    return answers.stream().map(answer -> answer.path("rows")).toList();
  }

  /** For each id, its document or a node that is no object, until {@code each} returns false. */
  public void documentsWithIds(List<String> ids, Predicate<JsonNode> each) {
    queryWhile(
        "_all_docs",
        Map.of("include_docs", "true"),
        keys(ids),
        row -> {
          if (!row.path("error").asText().equals("not_found")) {
            checkNoError(row);
          }
          return each.test(row.path("doc"));
        });
  }

  /** Like {@link #documentsWithIds} and faster, but CouchDB holds 250 documents at once. */
  public void smallDocumentsWithIds(List<String> ids, Predicate<JsonNode> each) {
    new BulkGet(this, ids, each).run();
  }

  /**
   * Hands over documents' leaves, deleted ones too, each with its history as replication takes it.
   *
   * @param wanted each has an {@code id}, and a {@code rev} if only that revision's leaves are
   *     wanted
   */
  public void leaves(List<ObjectNode> wanted, Consumer<ObjectNode> each) {
    ObjectNode body = Json.object();
    body.putArray("docs").addAll(wanted);
    query(
        "_bulk_get",
        Map.of("latest", "true", "revs", "true"),
        body,
        result -> {
          for (JsonNode row : result.path("docs")) {
            if (row.path("ok") instanceof ObjectNode leaf) {
              each.accept(leaf);
            }
          }
        });
  }

  HttpResponse post(String path, JsonNode body) {
    return connector.getConnection().post(connector.path() + path, body.toString());
  }

  private static JsonNode keys(List<String> keys) {
    ObjectNode body = Json.object();
    keys.forEach(body.putArray("keys")::add);
    return body;
  }

  /** The keys from {@code start} to {@code end}; {@code startId} is the first row's document. */
  public record KeyRange(
      JsonNode start, @Nullable String startId, JsonNode end, boolean descending) {}

  /** A view's rows with their documents, until {@code row} returns false. */
  public void rows(View view, KeyRange keys, int limit, Predicate<JsonNode> row) {
    ViewQuery query =
        view.query().startKey(keys.start()).startDocId(keys.startId()).endKey(keys.end());
    send(query.descending(keys.descending()).reduce(false).includeDocs(true).limit(limit), row);
  }

  /** A view's reduced rows, one for each first item of its keys. */
  public List<JsonNode> groups(View view, @Nullable JsonNode start, int limit) {
    // In the body, since a key may be too long for a URL.
    ObjectNode query = Json.object().put("group_level", 1).put("limit", limit);
    if (start != null) {
      query.set("startkey", start);
    }
    List<JsonNode> rows = new ArrayList<>();
    query(view.path(), Map.of(), query, rows::add);
    return rows;
  }

  /** Has CouchDB bring a view's index up to date in the background. */
  public void refresh(View view) {
    send(view.query().reduce(false).limit(0).queryParam("update", "lazy"), row -> true);
  }

  /** Documents in the order of their ids. */
  public List<JsonNode> documents(@Nullable String startId, int limit) {
    List<JsonNode> found = new ArrayList<>();
    ViewQuery query = new ViewQuery(Json.MAPPER).allDocs().startKey(startId).includeDocs(true);
    send(query.limit(limit), row -> found.add(row.path("doc")));
    return found;
  }

  /**
   * Not by Ektorp's streaming result, which builds each document's whole tree: see {@link
   * QueryRowParser}.
   */
  private void send(ViewQuery query, Predicate<JsonNode> row) {
    read(connector.getConnection().get(query.dbPath(connector.path()).buildQuery()), row);
  }

  /**
   * Asks {@code _all_docs}, {@code _changes} or {@code _bulk_get}, and hands over the rows one at a
   * time.
   *
   * @param body posted, where there is one
   * @return the answer's other members, such as {@code last_seq}
   */
  public ObjectNode query(
      String path,
      Map<String, String> parameters,
      @Nullable JsonNode body,
      Consumer<JsonNode> row) {
    return queryWhile(
        path,
        parameters,
        body,
        each -> {
          row.accept(each);
          return true;
        });
  }

  /** Like {@link #query}, but drops the rest of the answer once {@code row} returns false. */
  public ObjectNode queryWhile(
      String path,
      Map<String, String> parameters,
      @Nullable JsonNode body,
      Predicate<JsonNode> row) {
    URI uri = URI.of(connector.path() + path);
    uri.params(parameters);
    HttpResponse response =
        body == null
            ? connector.getConnection().get(uri.toString())
            : connector.getConnection().post(uri.toString(), body.toString());
    return read(response, row);
  }

  /** Like {@link #queryWhile}, at a whole path with its query, such as one of a shard's copy. */
  public ObjectNode rowsAt(String path, Predicate<JsonNode> row) {
    return read(connector.getConnection().get(path), row);
  }

  ObjectNode read(HttpResponse response, Predicate<JsonNode> row) {
    try (JsonParser parser = Json.MAPPER.createParser(response.getContent())) {
      ObjectNode rest = Json.object();
      parser.nextToken();
      for (String key = parser.nextFieldName(); key != null; key = parser.nextFieldName()) {
        if (parser.nextToken() == JsonToken.START_ARRAY && key.matches("rows|results")) {
          while (parser.nextToken() == JsonToken.START_OBJECT) {
            if (!row.test(QueryRowParser.read(parser))) {
              // Closing the stream would read it to its end.
              parser.disable(JsonParser.Feature.AUTO_CLOSE_SOURCE);
              response.abort();
              return rest;
            }
          }
        } else {
          rest.set(key, parser.readValueAsTree());
        }
      }
      // An answer that fails after its status was sent says so at its end.
      checkNoError(rest);
      return rest;
    } catch (IOException e) {
      throw http.failure(e);
    }
  }

  private void checkNoError(JsonNode answer) {
    if (answer.has("error")) {
      String reason = CouchException.reasonIn(answer);
      throw new CouchException(500, reason, http + " failed: " + reason, null);
    }
  }

  /** Makes something of a stream. */
  public interface StreamReader<T> {
    T read(InputStream content) throws IOException;
  }

  /** Reads an attachment of the winning revision without holding all of it. */
  public <T> T attachment(String id, String name, StreamReader<T> reader) {
    return attachment(id, null, name, reader);
  }

  /** Reads an attachment of a revision, or of the winning one for null. */
  public <T> T attachment(
      String id, @Nullable String revision, String name, StreamReader<T> reader) {
    return http.call(
        () -> {
          try (InputStream content =
              revision == null
                  ? connector.getAttachment(id, name)
                  : connector.getAttachment(id, name, revision)) {
            return reader.read(content);
          }
        });
  }
}
