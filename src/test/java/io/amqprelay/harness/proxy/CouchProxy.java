package io.amqprelay.harness.proxy;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.ObjectMapper;
import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Predicate;

/** Forwards HTTP from a loopback port to CouchDB, and gives scripted answers. Thread-safe. */
public final class CouchProxy implements AutoCloseable {
  private static final List<String> REQUEST_HEADERS =
      List.of("Accept", "Authorization", "Content-Encoding", "Content-Type", "If-None-Match");
  private static final List<String> REPLY_HEADERS =
      List.of("Content-Encoding", "Content-Type", "ETag");

  private final String couchdb;
  private final String prefix;
  private final HttpServer server;
  private final ExecutorService threads = Executors.newCachedThreadPool();
  private final HttpClient client =
      HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).executor(threads).build();
  private final List<Script> scripts = new CopyOnWriteArrayList<>();
  private final AtomicInteger requests = new AtomicInteger();

  /** A request, with its path as sent but without the proxy's prefix or the query. */
  public record Request(String method, String path, String body) {
    /** Whether this is a bulk write to the database. */
    public boolean writesTo(String database) {
      return path.equals("/" + database + "/_bulk_docs");
    }
  }

  /** A fault that knows how many requests it has met. */
  public final class Script implements Fault {
    private final Predicate<Request> matches;
    private final Answer answer;
    private final AtomicInteger hits = new AtomicInteger();

    private Script(Predicate<Request> matches, Answer answer) {
      this.matches = matches;
      this.answer = answer;
    }

    /** How many requests have had this answer in full. */
    public int hits() {
      return hits.get();
    }

    @Override
    public void close() {
      scripts.remove(this);
    }
  }

  private CouchProxy(String host, int port, String prefix) {
    this.couchdb = "http://" + host + ":" + port;
    this.prefix = prefix;
    try {
      server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 200);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    server.setExecutor(threads);
    server.createContext(prefix + "/", this::serve);
    server.start();
  }

  /** A proxy to CouchDB. It passes on the client's credentials and adds none. */
  public static CouchProxy to(String host, int port) {
    return new CouchProxy(host, port, "");
  }

  /** A proxy that serves CouchDB under a prefix such as {@code /db/couch}, and 404 elsewhere. */
  public static CouchProxy to(String host, int port, String prefix) {
    return new CouchProxy(host, port, prefix);
  }

  /** The port on 127.0.0.1 that clients connect to. */
  public int port() {
    return server.getAddress().getPort();
  }

  /** Gives the answer to each matching request until the script is closed. */
  public Script script(Predicate<Request> matches, Answer answer) {
    Script script = new Script(matches, answer);
    scripts.add(0, script);
    return script;
  }

  /** How many requests have arrived so far. */
  public int requests() {
    return requests.get();
  }

  @Override
  public void close() {
    server.stop(0);
    threads.shutdownNow();
  }

  private void serve(HttpExchange exchange) throws IOException {
    String path = exchange.getRequestURI().getRawPath().substring(prefix.length());
    // An exchange that is closed before its headers were sent closes its connection.
    try (exchange) {
      byte[] body = exchange.getRequestBody().readAllBytes();
      Request request = new Request(exchange.getRequestMethod(), path, new String(body, UTF_8));
      requests.incrementAndGet();
      Script script =
          scripts.stream().filter(s -> s.matches.test(request)).findFirst().orElse(null);
      if (script == null) {
        HttpResponse<byte[]> reply = forward(exchange, path, body);
        send(exchange, reply.statusCode(), reply.body());
      } else {
        play(script.answer, exchange, path, body);
        script.hits.incrementAndGet();
      }
    } catch (InterruptedException closed) {
      Thread.currentThread().interrupt();
    }
  }

  private void play(Answer answer, HttpExchange exchange, String path, byte[] body)
      throws IOException, InterruptedException {
    if (answer instanceof Answer.Instead instead) {
      exchange.getResponseHeaders().set("Content-Type", instead.contentType());
      send(exchange, instead.status(), instead.body().getBytes(UTF_8));
      return;
    }
    if (answer instanceof Answer.RowErrors errors) {
      exchange.getResponseHeaders().set("Content-Type", "application/json");
      send(exchange, 201, rows(errors, body));
      return;
    }
    if (answer instanceof Answer.Overtaken overtaken) {
      overtaken.by().run();
    }
    HttpResponse<byte[]> reply = forward(exchange, path, body);
    if (answer instanceof Answer.WithStatus changed) {
      send(exchange, changed.status(), reply.body());
    } else if (answer instanceof Answer.Late late) {
      Thread.sleep(late.by().toMillis());
      send(exchange, reply.statusCode(), reply.body());
    } else if (!(answer instanceof Answer.ReplyLost)) {
      send(exchange, reply.statusCode(), reply.body());
    }
  }

  private static byte[] rows(Answer.RowErrors errors, byte[] request) throws IOException {
    var json = new ObjectMapper();
    var rows = json.createArrayNode();
    for (var document : json.readTree(request).get("docs")) {
      var id = document.get("_id").asText();
      var row = rows.addObject().put("id", id);
      if (errors.ofId().test(id)) {
        row.put("error", errors.error()).put("reason", errors.reason());
      } else {
        row.put("ok", true).put("rev", "0-0");
      }
    }
    return json.writeValueAsBytes(rows);
  }

  private HttpResponse<byte[]> forward(HttpExchange exchange, String path, byte[] body)
      throws IOException, InterruptedException {
    String query = exchange.getRequestURI().getRawQuery();
    HttpRequest.Builder request =
        HttpRequest.newBuilder(URI.create(couchdb + path + (query == null ? "" : "?" + query)))
            .method(exchange.getRequestMethod(), HttpRequest.BodyPublishers.ofByteArray(body));
    for (String name : REQUEST_HEADERS) {
      exchange
          .getRequestHeaders()
          .getOrDefault(name, List.of())
          .forEach(value -> request.header(name, value));
    }
    HttpResponse<byte[]> reply =
        client.send(request.build(), HttpResponse.BodyHandlers.ofByteArray());
    for (String name : REPLY_HEADERS) {
      reply.headers().firstValue(name).ifPresent(v -> exchange.getResponseHeaders().set(name, v));
    }
    return reply;
  }

  private static void send(HttpExchange exchange, int status, byte[] body) throws IOException {
    boolean empty = body.length == 0 || exchange.getRequestMethod().equals("HEAD");
    exchange.sendResponseHeaders(status, empty ? -1 : body.length);
    if (!empty) {
      exchange.getResponseBody().write(body);
    }
  }
}
