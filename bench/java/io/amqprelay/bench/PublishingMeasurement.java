package io.amqprelay.bench;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.rabbitmq.client.AMQP;
import com.rabbitmq.client.Channel;
import io.amqprelay.harness.Amqp;
import io.amqprelay.harness.Http;
import io.amqprelay.harness.Site;
import io.amqprelay.harness.Unchecked;
import java.io.BufferedInputStream;
import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.Callable;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * Clients that each publish one event and wait for its confirm, over HTTP and then straight to the
 * broker. One relay stores the events of both, so they compete with the same work.
 */
final class PublishingMeasurement implements Measurement {
  static final String HTTP = "http";
  static final String AMQP = "amqp";
  private static final int CLIENTS = 64;

  private final Workload backlog;
  private Site site;
  private Http http;
  private long published;

  private interface Client extends AutoCloseable {
    void publish(int n) throws Exception;

    @Override
    void close() throws IOException;
  }

  PublishingMeasurement(Workload backlog) {
    this.backlog = backlog;
  }

  @Override
  public Map<String, Double> take(BenchRelay relay, Scale scale) throws Exception {
    if (site == null) {
      site = new Site(relay.site().servers());
      http = Http.start(site, BenchRelay.launcher(site));
    }
    int count = backlog.at(scale).count();
    return Map.of(HTTP, rate(count, this::overHttp), AMQP, rate(count, this::overAmqp));
  }

  private double rate(int count, Callable<Client> connect) throws Exception {
    var threads = Executors.newFixedThreadPool(CLIENTS);
    List<Client> clients = new ArrayList<>();
    try {
      var next = new AtomicInteger();
      List<Callable<Client>> work = new ArrayList<>();
      while (clients.size() < CLIENTS) {
        Client client = connect.call();
        clients.add(client);
        work.add(
            () -> {
              for (int n = next.getAndIncrement(); n < count; n = next.getAndIncrement()) {
                client.publish(n);
              }
              return client;
            });
      }
      var stopwatch = Stopwatch.start();
      for (Future<Client> done : threads.invokeAll(work)) {
        done.get();
      }
      double seconds = stopwatch.seconds();
      published += count;
      site.awaitStored(published);
      return count / seconds;
    } finally {
      threads.shutdownNow();
      clients.forEach(client -> Unchecked.run(client::close));
    }
  }

  /** A bare socket, since an HTTP library would take its share of the cores from the relay. */
  private Client overHttp() throws IOException {
    var socket = new Socket(InetAddress.getLoopbackAddress(), http.port());
    var in = new BufferedInputStream(socket.getInputStream());
    return new Client() {
      @Override
      public void publish(int n) throws IOException {
        String body = backlog.body(n);
        String request =
            "POST /publish/%s HTTP/1.1\r\nHost: localhost\r\nX-API-Key: %s\r\nContent-Length: %d\r\n\r\n%s"
                .formatted(backlog.feed(n), Http.KEY, body.length(), body);
        socket.getOutputStream().write(request.getBytes(UTF_8));
        var answer = new StringBuilder();
        // An answer ends with its JSON object.
        for (int c = in.read(); c != '}' && c >= 0; c = in.read()) {
          answer.append((char) c);
        }
        if (answer.indexOf("HTTP/1.1 202") < 0) {
          throw new IllegalStateException("not published: " + answer);
        }
      }

      @Override
      public void close() throws IOException {
        socket.close();
      }
    };
  }

  private Client overAmqp() throws IOException {
    Channel channel = site.amqp().connection().createChannel();
    channel.confirmSelect();
    return new Client() {
      @Override
      public void publish(int n) throws Exception {
        var message =
            Amqp.Message.of(backlog.feed(n), backlog.body(n)).withId(UUID.randomUUID().toString());
        channel.basicPublish(
            site.eventExchange(), message.routingKey(), true, message.properties(), message.body());
        channel.waitForConfirmsOrDie(60_000);
      }

      @Override
      public void close() throws IOException {
        channel.abort();
      }
    };
  }

  @Override
  public void close() {
    if (site != null) {
      site.close();
      site.couch().delete(site.messageDb());
    }
  }
}
