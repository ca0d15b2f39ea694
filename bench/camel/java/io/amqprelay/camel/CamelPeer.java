package io.amqprelay.camel;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.net.URI;
import org.apache.camel.builder.RouteBuilder;
import org.apache.camel.impl.DefaultCamelContext;
import org.springframework.amqp.rabbit.connection.CachingConnectionFactory;

/**
 * Camel's route from a queue to a database, on its default settings but for the consumer count.
 *
 * <p>The arguments are the AMQP URL and the CouchDB URL. Each line of input, {@code QUEUE DATABASE
 * CONSUMERS}, starts a route, and the next line stops it. It prints a line whenever it is idle, so
 * that the benchmark times neither the JVM's start nor Camel's.
 */
public final class CamelPeer {
  private CamelPeer() {}

  public static void main(String[] args) throws Exception {
    var broker = new CachingConnectionFactory(URI.create(args[0]));
    var couch = URI.create(args[1]);
    var input = new BufferedReader(new InputStreamReader(System.in, UTF_8));
    try (var camel = new DefaultCamelContext()) {
      camel.getRegistry().bind("broker", broker);
      camel.start();
      System.out.println("idle");
      for (String line; (line = input.readLine()) != null; ) {
        String[] words = line.split(" ");
        camel.addRoutes(route(words[0], couch, words[1], Integer.parseInt(words[2])));
        input.readLine();
        camel.getRouteController().stopRoute("store");
        camel.removeRoute("store");
        System.out.println("idle");
      }
    } finally {
      broker.destroy();
    }
  }

  private static RouteBuilder route(String queue, URI couch, String database, int consumers) {
    String[] login = couch.getUserInfo().split(":", 2);
    return new RouteBuilder() {
      @Override
      public void configure() {
        fromF(
                "spring-rabbitmq:default?queues=%s&autoDeclare=false&concurrentConsumers=%d",
                queue, consumers)
            .routeId("store")
            .convertBodyTo(String.class)
            .toF(
                "couchdb:http://%s:%d/%s?username=RAW(%s)&password=RAW(%s)",
                couch.getHost(), couch.getPort(), database, login[0], login[1]);
      }
    };
  }
}
