package io.amqprelay.client.couch;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import com.fasterxml.jackson.databind.JsonNode;
import io.amqprelay.client.concurrent.DaemonThreads;
import io.amqprelay.client.connect.Endpoint;
import io.amqprelay.client.connect.NodeRotation;
import io.amqprelay.client.connect.TlsTrust;
import io.amqprelay.message.json.Json;
import java.io.IOException;
import java.net.SocketTimeoutException;
import java.net.URI;
import java.time.Duration;
import java.time.Instant;
import java.time.format.DateTimeFormatter;
import java.util.Base64;
import java.util.concurrent.ScheduledFuture;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import org.apache.http.Header;
import org.apache.http.HttpEntity;
import org.apache.http.HttpHost;
import org.apache.http.HttpResponse;
import org.apache.http.client.config.RequestConfig;
import org.apache.http.client.methods.HttpGet;
import org.apache.http.client.methods.HttpPost;
import org.apache.http.client.methods.HttpRequestBase;
import org.apache.http.client.methods.HttpUriRequest;
import org.apache.http.config.RegistryBuilder;
import org.apache.http.conn.ConnectTimeoutException;
import org.apache.http.conn.socket.ConnectionSocketFactory;
import org.apache.http.conn.socket.PlainConnectionSocketFactory;
import org.apache.http.conn.ssl.SSLConnectionSocketFactory;
import org.apache.http.entity.ByteArrayEntity;
import org.apache.http.entity.ContentType;
import org.apache.http.impl.client.CloseableHttpClient;
import org.apache.http.impl.client.HttpClients;
import org.apache.http.impl.conn.PoolingHttpClientConnectionManager;
import org.apache.http.util.EntityUtils;
import org.ektorp.DbAccessException;
import org.ektorp.http.StdHttpClient;

/**
 * Sends requests to CouchDB over a pool of connections. This class replaces Ektorp's own client,
 * which drops a path prefix, sends passwords as ASCII, caches, and hides an error's status.
 * Thread-safe.
 */
final class CouchHttpClient {
  /** For one small document. Short, because a timeout is how a silent server is noticed. */
  static final Duration DOCUMENT_TIMEOUT = Duration.ofSeconds(8);

  /** A node that takes longer to give its version is passed over. */
  private static final Duration SILENT = Duration.ofSeconds(2);

  private static final int CONNECT_MILLIS = 5_000;
  private static final int CONNECTIONS = 256;

  private final Endpoint endpoint;
  private final String scheme;
  private final LoginThrottle logins;
  private final CouchFailures failures;
  private final NodeFailover failover;
  private final PoolingHttpClientConnectionManager pool;
  private final CloseableHttpClient http;
  private final ScheduledThreadPoolExecutor timeouts =
      new ScheduledThreadPoolExecutor(1, work -> DaemonThreads.create("couchdb timeouts", work));

  /**
   * A client for queries follows the node in use, and never leaves that node: a query may be slow.
   */
  CouchHttpClient(
      Endpoint endpoint,
      TlsTrust trust,
      LoginThrottle logins,
      NodeRotation nodes,
      boolean forQueries) {
    this.endpoint = endpoint;
    this.logins = logins;

    scheme = endpoint.tls() ? "https" : "http";
    ConnectionSocketFactory sockets =
        endpoint.tls()
            ? new SSLConnectionSocketFactory(trust.context())
            : PlainConnectionSocketFactory.INSTANCE;
    pool =
        new PoolingHttpClientConnectionManager(
            RegistryBuilder.<ConnectionSocketFactory>create().register(scheme, sockets).build());
    pool.setMaxTotal(CONNECTIONS);
    pool.setDefaultMaxPerRoute(CONNECTIONS);
    http = HttpClients.createMinimal(pool);
    timeouts.setRemoveOnCancelPolicy(true);
    failures =
        new CouchFailures(toString(), logins, () -> pool.closeIdleConnections(0, MILLISECONDS));
    failover = new NodeFailover(endpoint, nodes, forQueries, failures, this::timesOut);
  }

  /** A client for Ektorp that gives up after so much silence, and throws on an error status. */
  StdHttpClient forEktorp(Duration timeout) {
    return new StdHttpClient(http) {
      @Override
      protected org.ektorp.http.HttpResponse executeRequest(
          HttpUriRequest request, boolean uncached) {
        return createHttpResponse(send((HttpRequestBase) request, timeout), request);
      }
    };
  }

  JsonNode get(String path) {
    return json(send(new HttpGet(path), DOCUMENT_TIMEOUT));
  }

  /** The server's clock, cut to seconds. */
  Instant date() {
    HttpResponse response = send(new HttpGet("/"), DOCUMENT_TIMEOUT);
    json(response);
    Header date = response.getFirstHeader("Date");
    if (date == null) {
      throw new CouchException(200, "", this + " answered without a Date header", null);
    }
    return DateTimeFormatter.RFC_1123_DATE_TIME.parse(date.getValue(), Instant::from);
  }

  JsonNode json(HttpResponse response) {
    return call(() -> Json.MAPPER.readTree(response.getEntity().getContent()));
  }

  /** Posts a body that may be large. The timeout covers the upload too. */
  HttpResponse upload(String path, HttpEntity body, Duration timeout) {
    HttpPost request = new HttpPost(path);
    request.setEntity(body);
    // A socket's timeout does not end a write that the server has stopped reading.
    ScheduledFuture<?> abort = timeouts.schedule(request::abort, timeout.toMillis(), MILLISECONDS);
    try {
      return send(request, timeout);
    } finally {
      abort.cancel(false);
    }
  }

  HttpResponse upload(String path, JsonNode body, Duration timeout) {
    return upload(
        path, new ByteArrayEntity(Json.bytes(body), ContentType.APPLICATION_JSON), timeout);
  }

  /**
   * Whether a request has just timed out. A node may then be silent, and not yet given up by the
   * other nodes.
   */
  boolean timedOutLately() {
    return failures.timedOutLately();
  }

  /** Whether the last request to end got any answer. */
  boolean answering() {
    return failures.answering();
  }

  private HttpResponse send(HttpRequestBase request, Duration timeout) {
    logins.checkAllowed();
    prepare(request, timeout);
    return failover.send(request, this::sendTo);
  }

  private boolean timesOut(Endpoint.Node node) {
    HttpGet request = new HttpGet("/");
    prepare(request, SILENT);
    try {
      EntityUtils.consume(http.execute(host(node), request).getEntity());
      return false;
    } catch (IOException e) {
      // A node that fails at once costs a request no time.
      return e instanceof SocketTimeoutException || e instanceof ConnectTimeoutException;
    }
  }

  private HttpHost host(Endpoint.Node node) {
    return new HttpHost(node.host(), node.port(), scheme);
  }

  private HttpResponse sendTo(Endpoint.Node node, HttpRequestBase request) {
    try {
      HttpResponse response = http.execute(host(node), request);
      failures.check(response);
      return response;
    } catch (IOException e) {
      throw failures.unanswered(
          "CouchDB at " + node,
          request.isAborted() ? new SocketTimeoutException("no answer in time") : e);
    }
  }

  private void prepare(HttpRequestBase request, Duration timeout) {
    // Ektorp encodes a space as a plus, which means a space only in a query.
    request.setURI(URI.create(endpoint.path() + request.getURI().toString().replace("+", "%20")));
    request.setHeader("Accept", "application/json");
    Endpoint.Login login = endpoint.login();
    if (login != null) {
      byte[] pair = (login.user() + ":" + login.password()).getBytes(UTF_8);
      request.setHeader("Authorization", "Basic " + Base64.getEncoder().encodeToString(pair));
    }
    request.setConfig(
        RequestConfig.custom()
            .setConnectTimeout(CONNECT_MILLIS)
            .setConnectionRequestTimeout(CONNECT_MILLIS)
            .setSocketTimeout((int) timeout.toMillis())
            .setNormalizeUri(false)
            .build());
  }

  /** A request and the reading of its answer. */
  interface Exchange<T> {
    T run() throws IOException;
  }

  /** Turns the several exceptions that Ektorp has for a broken answer into a CouchException. */
  <T> T call(Exchange<T> exchange) {
    try {
      return exchange.run();
    } catch (CouchException e) {
      throw e;
    } catch (IOException | DbAccessException e) {
      throw failure(e);
    } catch (RuntimeException e) {
      throw e.getCause() instanceof IOException cause ? failure(cause) : e;
    }
  }

  CouchException failure(Exception cause) {
    return failures.unanswered(toString(), cause);
  }

  void close() {
    pool.shutdown();
  }

  @Override
  public String toString() {
    return "CouchDB at " + endpoint;
  }
}
