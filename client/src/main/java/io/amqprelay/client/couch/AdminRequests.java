package io.amqprelay.client.couch;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.amqprelay.message.json.Json;
import java.io.InputStream;
import java.net.URLEncoder;
import java.util.function.Supplier;
import org.ektorp.http.HttpClient;
import org.ektorp.http.HttpResponse;

/**
 * Requests by path, for CouchDB's maintenance routes, which Ektorp has no methods for. They use the
 * query connections. Thread-safe; each method throws {@link CouchException}.
 */
public final class AdminRequests {
  private final CouchHttpClient http;
  private final HttpClient connection;

  AdminRequests(CouchHttpClient http, HttpClient connection) {
    this.http = http;
    this.connection = connection;
  }

  /** A name as one segment of a path, or as the value of a parameter. */
  public static String escape(String name) {
    return URLEncoder.encode(name, UTF_8);
  }

  public JsonNode get(String path) {
    return json(() -> connection.get(path));
  }

  public void put(String path, String json) {
    json(() -> connection.put(path, json));
  }

  public void delete(String path) {
    json(() -> connection.delete(path));
  }

  /** Accepts a status of 202, so the caller must check that the work gets done. */
  public void post(String path, ObjectNode body) {
    try {
      json(() -> connection.post(path, body.toString()));
    } catch (CouchException e) {
      if (e.status() != 202) {
        throw e;
      }
    }
  }

  private JsonNode json(Supplier<HttpResponse> request) {
    return http.call(
        () -> {
          try (InputStream content = request.get().getContent()) {
            return Json.MAPPER.readTree(content);
          }
        });
  }
}
