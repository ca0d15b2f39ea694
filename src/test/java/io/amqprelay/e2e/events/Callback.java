package io.amqprelay.e2e.events;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.awaitility.Awaitility.await;

import com.standardwebhooks.Webhook;
import com.sun.net.httpserver.HttpServer;
import io.amqprelay.harness.Ports;
import io.amqprelay.harness.Unchecked;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.http.HttpHeaders;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.ToIntFunction;

/** A subscriber's web server on loopback, which keeps the calls that it gets. */
public final class Callback implements AutoCloseable {
  /** In place of a status: no answer at all. */
  static final int SILENCE = 0;

  public record Call(HttpHeaders headers, String body, Instant at) {
    public String header(String name) {
      return headers.firstValue(name).orElseThrow();
    }

    public String id() {
      return header("webhook-id");
    }

    /** Throws unless the Standard Webhooks library accepts it. */
    public void verify(String secret) throws Exception {
      new Webhook(secret).verify(body, headers);
    }
  }

  private final List<Call> calls = new CopyOnWriteArrayList<>();
  private final HttpServer server;

  public Callback() {
    this(Ports.free(), Map.of(), call -> 204);
  }

  public Callback(int port, Map<String, String> headers, ToIntFunction<Call> status) {
    server =
        Unchecked.get(
            () ->
                HttpServer.create(
                    new InetSocketAddress(InetAddress.getLoopbackAddress(), port), 256));
    server.createContext(
        "/",
        exchange -> {
          var call =
              new Call(
                  HttpHeaders.of(exchange.getRequestHeaders(), (name, value) -> true),
                  new String(exchange.getRequestBody().readAllBytes(), UTF_8),
                  Instant.now());
          int answer = status.applyAsInt(call);
          if (answer != SILENCE) {
            headers.forEach(exchange.getResponseHeaders()::add);
            exchange.sendResponseHeaders(answer, -1);
            exchange.close();
          }
          calls.add(call);
        });
    server.start();
  }

  static String url(int port) {
    return "http://127.0.0.1:" + port + "/hook";
  }

  public String url() {
    return url(server.getAddress().getPort());
  }

  List<Call> calls() {
    return List.copyOf(calls);
  }

  List<String> bodies() {
    return calls.stream().map(Call::body).toList();
  }

  public List<Call> awaitCalls(int count) {
    return await(count + " calls").until(this::calls, got -> got.size() >= count);
  }

  @Override
  public void close() {
    server.stop(0);
  }
}
