package io.amqprelay.harness;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.net.URI;
import java.net.URLEncoder;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpRequest.BodyPublishers;
import java.net.http.HttpResponse;
import java.net.http.HttpResponse.BodyHandlers;
import java.time.Duration;
import java.util.Base64;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Supplier;

/**
 * CouchDB over plain HTTP. Safe for several threads. A {@code path} is sent as it is and has no
 * leading slash; a {@code db} or an {@code id} is escaped.
 */
public final class PlainCouchClient {
  private final HttpClient http =
      HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();
  private final Supplier<String> url;

  public PlainCouchClient(String url) {
    this(() -> url);
  }

  /** A client that asks for the URL before each request. */
  PlainCouchClient(Supplier<String> url) {
    this.url = url;
  }

  public static String escape(String segment) {
    return URLEncoder.encode(segment, UTF_8).replace("+", "%20");
  }

  /** The answer, whatever its status. */
  public HttpResponse<byte[]> send(String method, String path, byte[] body) {
    var uri = URI.create(url.get());
    var base = uri.getScheme() + "://" + uri.getHost() + ":" + uri.getPort() + "/";
    var authorization =
        "Basic " + Base64.getEncoder().encodeToString(uri.getUserInfo().getBytes(UTF_8));
    var request =
        HttpRequest.newBuilder(URI.create(base + path))
            .method(method, BodyPublishers.ofByteArray(body))
            .header("Authorization", authorization)
            .header("Content-Type", "application/json")
            .header("Accept", "application/json")
            .timeout(Duration.ofMinutes(5))
            .build();
    return Unchecked.get(() -> http.send(request, BodyHandlers.ofByteArray()));
  }

  public byte[] bytes(String path) {
    return successful(send("GET", path, new byte[0]));
  }

  public JsonNode get(String path) {
    return call("GET", path, "");
  }

  public JsonNode put(String path, JsonNode body) {
    return call("PUT", path, body.toString());
  }

  public JsonNode post(String path, JsonNode body) {
    return call("POST", path, body.toString());
  }

  public JsonNode delete(String path) {
    return call("DELETE", path, "");
  }

  public boolean exists(String path) {
    var response = send("GET", path, new byte[0]);
    if (response.statusCode() == 404) {
      return false;
    }
    successful(response);
    return true;
  }

  public void createDb(String db) {
    call("PUT", escape(db), "");
  }

  /** Changes a document as a user would, again if another write came between. */
  public void edit(String db, String id, Consumer<ObjectNode> change) {
    var path = escape(db) + "/" + escape(id).replace("_design%2F", "_design/");
    HttpResponse<byte[]> response;
    do {
      var document = (ObjectNode) get(path);
      change.accept(document);
      response = send("PUT", path, document.toString().getBytes(UTF_8));
    } while (response.statusCode() == 409);
    successful(response);
  }

  /** How many documents there are, design documents aside; 0 if the database is missing. */
  public long count(String db) {
    if (!exists(escape(db))) {
      return 0;
    }
    int designs = get(escape(db) + "/_design_docs").get("rows").size();
    return get(escape(db)).get("doc_count").asLong() - designs;
  }

  /** Every document, design documents aside, in the order of their ids. */
  public List<JsonNode> documents(String db) {
    return documentsAt(escape(db) + "/_all_docs?include_docs=true").stream()
        .filter(document -> !document.get("_id").asText().startsWith("_design/"))
        .toList();
  }

  /** A feed's newest documents, newest first, by the query that the manual gives. */
  public List<JsonNode> feed(String db, String feed, int limit) {
    var name = JsonNodes.MAPPER.valueToTree(feed).toString();
    return documentsAt(
        escape(db)
            + "/_design/feeds/_view/by_feed?descending=true&reduce=false&include_docs=true"
            + ("&startkey=" + escape("[" + name + ",{}]"))
            + ("&endkey=" + escape("[" + name + "]"))
            + ("&limit=" + limit));
  }

  /** A view can have rows of documents written after the query began. Their "doc" is null. */
  private List<JsonNode> documentsAt(String path) {
    return get(path)
        .get("rows")
        .valueStream()
        .map(row -> row.get("doc"))
        .filter(JsonNode::isObject)
        .toList();
  }

  private JsonNode call(String method, String path, String body) {
    return JsonNodes.parse(new String(successful(send(method, path, body.getBytes(UTF_8))), UTF_8));
  }

  private static byte[] successful(HttpResponse<byte[]> response) {
    if (response.statusCode() / 100 != 2) {
      throw new IllegalStateException(response + " " + new String(response.body(), UTF_8));
    }
    return response.body();
  }
}
