package io.amqprelay.harness;

import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpRequest.BodyPublishers;
import java.net.http.HttpResponse;
import java.net.http.HttpResponse.BodyHandlers;
import java.time.Duration;

/**
 * A client of a relay's HTTP side. It fails on an answer that the relay's OpenAPI description does
 * not allow. A {@code path} is sent as it is; a null key sends none.
 */
public record Http(int port, String key) {
  /** Has every right. */
  public static final String KEY = "key-with-every-right";

  /** Beside {@link #KEY}, a key {@code only-RIGHT} for each right. */
  public static final String KEYS =
      KEY + ",only-read:read,only-publish:publish,only-subscribe:subscribe,only-admin:admin";

  public static final HttpClient CLIENT =
      HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();

  public record Answer(int status, String contentType, String text) {
    /** The body; throws unless the status is one of success. */
    public JsonNode json() {
      if (status / 100 != 2) {
        throw new AssertionError("the answer was " + status + " " + text);
      }
      return JsonNodes.parse(text);
    }

    /** The status and the cause, as in {@code 400 limit: must be ...}. */
    public String error() {
      return status + " " + JsonNodes.parse(text).path("error").asText();
    }
  }

  /** Starts a relay with {@link #KEYS} on a free port, and waits until it is ready. */
  public static Http start(Site site, Cli cli) {
    var http = new Http(Ports.free(), KEY);
    http.launch(site, cli);
    http.awaitReady();
    return http;
  }

  /** Starts a relay on this client's port, without waiting for it. */
  public Program launch(Site site, Cli cli) {
    return site.launchRelay(cli.withEnv("RELAY_API_KEYS", KEYS), "--http", String.valueOf(port));
  }

  public void awaitReady() {
    await("a ready relay")
        .atMost(Duration.ofMinutes(1))
        .ignoreExceptions()
        .until(() -> unchecked(request("/readyz")).status() == 200);
  }

  public Http withKey(String other) {
    return new Http(port, other);
  }

  public String url(String path) {
    return "http://127.0.0.1:" + port + path;
  }

  public Answer get(String path) {
    return send(request(path));
  }

  public Answer post(String path, String body) {
    return send(request(path).POST(BodyPublishers.ofString(body)));
  }

  public Answer delete(String path) {
    return send(request(path).DELETE());
  }

  public HttpRequest.Builder request(String path) {
    var request = HttpRequest.newBuilder(URI.create(url(path))).timeout(Duration.ofMinutes(1));
    return key == null ? request : request.header("X-API-Key", key);
  }

  public Answer send(HttpRequest.Builder request) {
    var answer = unchecked(request);
    OpenApiValidator.by(this).check(request.build(), answer);
    return answer;
  }

  /** The answer, not held to the description. */
  public Answer unchecked(HttpRequest.Builder request) {
    HttpResponse<String> response =
        Unchecked.get(() -> CLIENT.send(request.build(), BodyHandlers.ofString()));
    var type = response.headers().firstValue("Content-Type").orElse("");
    return new Answer(response.statusCode(), type.replaceAll(";.*", ""), response.body());
  }
}
