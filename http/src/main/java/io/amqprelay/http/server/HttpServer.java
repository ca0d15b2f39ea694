package io.amqprelay.http.server;

import io.amqprelay.client.concurrent.MemoryLimiter;
import io.amqprelay.gateways.Address;
import io.amqprelay.gateways.auth.ApiKeys;
import io.amqprelay.message.json.Json;
import io.javalin.Javalin;
import io.javalin.compression.CompressionStrategy;
import io.javalin.config.JavalinConfig;
import io.javalin.http.Context;
import io.javalin.http.HandlerType;
import io.javalin.http.HttpResponseException;
import java.io.IOException;
import java.nio.channels.ServerSocketChannel;
import java.util.EnumSet;
import java.util.List;
import org.eclipse.jetty.http.UriCompliance;
import org.eclipse.jetty.http.UriCompliance.Violation;
import org.eclipse.jetty.io.Content;
import org.eclipse.jetty.server.HttpConfiguration;
import org.eclipse.jetty.server.HttpConnectionFactory;
import org.eclipse.jetty.server.Request;
import org.eclipse.jetty.server.Response;
import org.eclipse.jetty.server.Server;
import org.eclipse.jetty.server.ServerConnector;
import org.eclipse.jetty.server.handler.ErrorHandler;
import org.eclipse.jetty.util.Callback;
import org.eclipse.jetty.util.thread.QueuedThreadPool;

/** Serves a list of routes. One exists only if some key or token could call it. */
public final class HttpServer implements AutoCloseable {
  /** Room for the longest filter, percent-encoded. */
  private static final int HEADER_BYTES = 64 << 10;

  /** Segments are names and filters, which may hold any character. No path names a file. */
  private static final UriCompliance ANY_SEGMENT =
      UriCompliance.from(
          EnumSet.of(
              Violation.AMBIGUOUS_EMPTY_SEGMENT,
              Violation.AMBIGUOUS_PATH_ENCODING,
              Violation.AMBIGUOUS_PATH_PARAMETER,
              Violation.AMBIGUOUS_PATH_SEGMENT,
              Violation.AMBIGUOUS_PATH_SEPARATOR,
              Violation.SUSPICIOUS_PATH_CHARACTERS,
              Violation.ILLEGAL_PATH_CHARACTERS));

  private final Javalin javalin;
  private final Address address;

  private HttpServer(Javalin javalin, Address address) {
    this.javalin = javalin;
    this.address = address;
  }

  /**
   * Returns once requests are answered.
   *
   * @throws IOException with a message of one line, if the address cannot be bound
   */
  public static HttpServer start(
      Address address, HttpAccess access, MemoryLimiter memory, List<Route> routes)
      throws IOException {
    ServerSocketChannel socket = bind(address);
    Javalin javalin =
        Javalin.start(
            config -> {
              setUp(config, socket);
              route(config, access, memory, routes);
            });
    return new HttpServer(javalin, new Address(address.host(), socket.socket().getLocalPort()));
  }

  /** Bound here, since Javalin reports every failure to bind as "port in use". */
  private static ServerSocketChannel bind(Address address) throws IOException {
    ServerSocketChannel socket = ServerSocketChannel.open();
    try {
      socket.socket().bind(address.resolve(), 1024);
      return socket;
    } catch (IOException e) {
      socket.close();
      throw new IOException(
          "cannot serve HTTP on "
              + address
              + " ("
              + e.getMessage()
              + "); give --http another address");
    }
  }

  private static void setUp(JavalinConfig config, ServerSocketChannel socket) {
    config.startup.showJavalinBanner = false;
    config.startup.showOldJavalinVersionWarning = false;
    config.startup.startupWatcherEnabled = false;
    config.http.prefer405over404 = true;
    config.http.compressionStrategy = CompressionStrategy.NONE;
    QueuedThreadPool threads = new QueuedThreadPool(RequestDispatcher.MAX_CALLS + 32, 4);
    threads.setName("http");
    threads.setDaemon(true);
    threads.setStopTimeout(500);
    config.jetty.threadPool = threads;
    config.jetty.modifyServer(server -> server.setErrorHandler(HttpServer::unreadable));
    config.jetty.addConnector((server, http) -> connector(server, http, socket));
  }

  private static ServerConnector connector(
      Server server, HttpConfiguration http, ServerSocketChannel socket) {
    http.setUriCompliance(ANY_SEGMENT);
    http.setRequestHeaderSize(HEADER_BYTES);
    // Otherwise a header takes the case of an earlier one on its connection, keys included.
    http.setHeaderCacheCaseSensitive(true);
    // Each connection would have a cache of its own, which thousands of streams cannot afford.
    http.setHeaderCacheSize(0);
    return new ServerConnector(server, new HttpConnectionFactory(http)) {
      @Override
      protected ServerSocketChannel openAcceptChannel() {
        return socket;
      }
    };
  }

  private static void route(
      JavalinConfig config, HttpAccess access, MemoryLimiter memory, List<Route> routes) {
    ApiKeys keys = access.keys();
    RequestDispatcher dispatcher = new RequestDispatcher(access, memory);
    for (Route route : routes) {
      if (access.serves(route)) {
        config.routes.addHttpHandler(
            HandlerType.findOrCreate(route.method()),
            route.path(),
            context -> dispatcher.serve(route, context));
      }
      // Javalin answers 200 to a HEAD that has no handler, even where the GET says 503.
      if (route.right() == null) {
        config.routes.head(route.path(), context -> dispatcher.serve(route, context));
      } else if (route.method().equals("GET") && access.serves(route)) {
        config.routes.head(
            route.path(), context -> dispatcher.refuse(context, noRoute(405, context, keys)));
      }
    }
    if (!access.origins().isEmpty()) {
      config.routes.options("*", dispatcher::preflight);
    }
    config.routes.exception(
        HttpResponseException.class,
        (e, context) -> dispatcher.refuse(context, noRoute(e.getStatus(), context, keys)));
  }

  /** Gives the API's form of error to requests that Jetty refuses before they reach a route. */
  private static boolean unreadable(Request request, Response response, Callback callback) {
    // Jetty does not pass on a URL that it cannot decode, so the hint cannot depend on that.
    String hint = response.getStatus() == 400 ? "; if its URL holds a %, write that as %25" : "";
    String cause =
        "the request cannot be read: " + request.getAttribute(ErrorHandler.ERROR_MESSAGE) + hint;
    response.getHeaders().put("Content-Type", Reply.JSON);
    Content.Sink.write(response, true, Json.object().put("error", cause).toString(), callback);
    return true;
  }

  private static HttpError noRoute(int status, Context context, ApiKeys keys) {
    String hint =
        keys.isEmpty()
            ? "the API and the page are off until " + ApiKeys.VARIABLE + " is set"
            : "/openapi.json lists them";
    return new HttpError(
        status,
        "there is no route " + context.req().getMethod() + " " + context.path() + "; " + hint);
  }

  /** The address with the port that was actually bound. */
  public Address address() {
    return address;
  }

  @Override
  public void close() {
    javalin.stop();
  }
}
