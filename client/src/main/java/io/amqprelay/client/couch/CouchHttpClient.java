package io.amqprelay.client.couch;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonNode;
import io.amqprelay.client.concurrent.DaemonThreads;
import io.amqprelay.client.concurrent.Deadline;
import io.amqprelay.client.connect.Endpoint;
import io.amqprelay.client.connect.NodeRotation;
import io.amqprelay.client.connect.ServerException;
import io.amqprelay.client.connect.TlsTrust;
import io.amqprelay.message.json.Json;
import java.io.IOException;
import java.net.ConnectException;
import java.net.SocketTimeoutException;
import java.net.URI;
import java.time.Duration;
import java.time.Instant;
import java.time.format.DateTimeFormatter;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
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
 * A pool of connections to CouchDB, and whether they get answers. It replaces Ektorp's own client,
 * which drops a path prefix, sends passwords as ASCII, caches, and hides an error's status.
 * Thread-safe.
 */
final class CouchHttpClient {
  /** For one small document. Short, because it is how a silent server is noticed. */
  static final Duration DOCUMENT_TIMEOUT = Duration.ofSeconds(8);

  /** For a query of a database that one node has called missing, as most often it is. */
  private static final int RECHECK_MILLIS = 3_000;

  /** Time to repeat what timed out, in a way that needs no answer from a silent node. */
  private static final Duration LATELY = Duration.ofSeconds(10);

  /** A node that takes longer to give its version is passed over. */
  private static final Duration SILENT = Duration.ofSeconds(2);

  private static final int CONNECT_MILLIS = 5_000;
  private static final int CONNECTIONS = 256;
  private static final int REASON_CHARACTERS = 500;

  private final Endpoint endpoint;
  private final String scheme;
  private final NodeRotation nodes;
  private final boolean forQueries;
  private final LoginThrottle logins;
  private final PoolingHttpClientConnectionManager pool;
  private final CloseableHttpClient http;
  private final ScheduledThreadPoolExecutor timeouts =
      new ScheduledThreadPoolExecutor(1, work -> DaemonThreads.create("couchdb timeouts", work));
  private volatile boolean answering = true;
  private volatile Deadline afterLastTimeout = Deadline.now();

  /** A client for queries follows the node in use, and never leaves it: a query may be slow. */
  CouchHttpClient(
      Endpoint endpoint,
      TlsTrust trust,
      LoginThrottle logins,
      NodeRotation nodes,
      boolean forQueries) {
    this.endpoint = endpoint;
    this.logins = logins;
    this.nodes = nodes;
    this.forQueries = forQueries;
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

  /** If so, a node may be silent, and not yet given up by the others. */
  boolean timedOutLately() {
    return !afterLastTimeout.passed();
  }

  /** Whether the last request to end got any answer. */
  boolean answering() {
    return answering;
  }

  /**
   * Tries the nodes in turn. One that is back with an empty disk has no database for a while, so
   * that answer counts only from most of them, or from half if the others cannot be reached.
   */
  private HttpResponse send(HttpRequestBase request, Duration timeout) {
    logins.checkAllowed();
    prepare(request, timeout);
    List<Endpoint.Node> withoutDatabase = new ArrayList<>();
    CouchException missing = null;
    CouchException unreachable = null;
    for (Endpoint.Node node : nodes.inOrder()) {
      try {
        HttpResponse response = sendTo(node, request);
        withoutDatabase.forEach(this::leave);
        return response;
      } catch (CouchException e) {
        if (e.isMissingDatabase()) {
          withoutDatabase.add(node);
          if (2 * withoutDatabase.size() > endpoint.nodes().size()) {
            throw e;
          }
          missing = e;
          if (forQueries) {
            request.setConfig(
                RequestConfig.copy(request.getConfig()).setSocketTimeout(RECHECK_MILLIS).build());
          }
          continue;
        }
        // A node that is cut off from the others answers 202 or 5xx.
        if (e.isTimeout() || e.status() == 202 || e.status() >= 500) {
          findSilentNodes();
          leave(node);
        } else if (e.status() == 0) {
          leave(node);
        }
        boolean recheckIsLate = forQueries && missing != null && e.isTimeout();
        if (!recheckIsLate && !mayRepeat(request, e)) {
          throw e;
        }
        unreachable = e;
      }
    }
    if (2 * withoutDatabase.size() == endpoint.nodes().size()) {
      throw requireNonNull(missing);
    }
    CouchException last = requireNonNull(unreachable);
    if (missing != null) {
      String message =
          "%s: only %s answers, which cannot tell alone that a database does not exist; the other nodes cannot be reached"
              .formatted(this, withoutDatabase.stream().map(String::valueOf).collect(joining(",")));
      throw new CouchException(0, "", message, last.getCause());
    }
    throw last.getCause() instanceof IOException cause ? failure(cause) : last;
  }

  private void leave(Endpoint.Node node) {
    if (!forQueries) {
      nodes.leave(node);
    }
  }

  /** A silent node makes the others fail too, and each request to it would wait out its timeout. */
  private void findSilentNodes() {
    if (forQueries || endpoint.nodes().size() == 1) {
      return;
    }
    for (Endpoint.Node node : endpoint.nodes()) {
      HttpGet request = new HttpGet("/");
      prepare(request, SILENT);
      try {
        if (!nodes.isSilent(node)) {
          EntityUtils.consume(http.execute(host(node), request).getEntity());
        }
      } catch (SocketTimeoutException | ConnectTimeoutException e) {
        nodes.noteSilent(node);
      } catch (IOException failsAtOnce) {
        // A request to it costs no time.
      }
    }
  }

  private HttpHost host(Endpoint.Node node) {
    return new HttpHost(node.host(), node.port(), scheme);
  }

  /**
   * A write that may have arrived is not repeated here: its caller has to know that it may have.
   */
  private boolean mayRepeat(HttpRequestBase request, CouchException failure) {
    String method = request.getMethod();
    boolean isRead =
        forQueries ? method.matches("GET|POST") && !failure.isTimeout() : method.equals("GET");
    return failure.getCause() instanceof ConnectException || (isRead && failure.status() == 0);
  }

  private HttpResponse sendTo(Endpoint.Node node, HttpRequestBase request) {
    try {
      HttpResponse response = http.execute(host(node), request);
      answering = true;
      int status = response.getStatusLine().getStatusCode();
      if (status == 202) {
        EntityUtils.consume(response.getEntity());
        String reason = "the write quorum was missed";
        throw new CouchException(status, reason, this + " answered 202: " + reason, null);
      } else if (status >= 300) {
        throw refusal(status, response);
      }
      logins.accepted();
      return response;
    } catch (IOException e) {
      throw failure(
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
    return failure(toString(), cause);
  }

  /** When one connection has failed, the idle ones are likely dead too. */
  private CouchException failure(String server, Exception cause) {
    if (cause instanceof JsonProcessingException) {
      return new CouchException(0, "", server + " answered with no JSON; check the URL", cause);
    }
    answering = false;
    pool.closeIdleConnections(0, MILLISECONDS);
    CouchException failure =
        new CouchException(0, "", ServerException.unreachable(server, cause), cause);
    if (failure.isTimeout()) {
      afterLastTimeout = Deadline.in(LATELY);
    }
    return failure;
  }

  private CouchException refusal(int status, HttpResponse response) throws IOException {
    String reason = response.getStatusLine().getReasonPhrase();
    if (response.getEntity() != null) {
      try {
        JsonNode body = Json.MAPPER.readTree(EntityUtils.toByteArray(response.getEntity()));
        // A bulk write fails with a row for each document.
        JsonNode failure = body.findParent("error");
        reason = failure == null ? reason : CouchException.reasonIn(failure);
      } catch (JsonProcessingException fromAProxy) {
        reason = reason + " (not from CouchDB itself)";
      }
    }
    reason = reason.substring(0, Math.min(reason.length(), REASON_CHARACTERS));
    CouchException refusal = CouchException.answered(toString(), status, reason);
    if (refusal.isBadLogin()) {
      logins.refused(refusal);
    } else if (status < 500) {
      logins.accepted();
    }
    return refusal;
  }

  void close() {
    pool.shutdown();
  }

  @Override
  public String toString() {
    return "CouchDB at " + endpoint;
  }
}
