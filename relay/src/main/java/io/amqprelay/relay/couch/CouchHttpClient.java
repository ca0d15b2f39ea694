package io.amqprelay.relay.couch;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonNode;
import io.amqprelay.config.Json;
import io.amqprelay.relay.server.Endpoint;
import io.amqprelay.relay.server.ServerException;
import io.amqprelay.relay.server.TlsTrust;
import java.io.IOException;
import java.net.SocketTimeoutException;
import java.net.URI;
import java.time.Duration;
import java.util.Base64;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.http.HttpHost;
import org.apache.http.HttpResponse;
import org.apache.http.client.config.RequestConfig;
import org.apache.http.client.methods.HttpRequestBase;
import org.apache.http.client.methods.HttpUriRequest;
import org.apache.http.config.RegistryBuilder;
import org.apache.http.conn.socket.ConnectionSocketFactory;
import org.apache.http.conn.socket.PlainConnectionSocketFactory;
import org.apache.http.conn.ssl.SSLConnectionSocketFactory;
import org.apache.http.impl.client.CloseableHttpClient;
import org.apache.http.impl.client.HttpClients;
import org.apache.http.impl.conn.PoolingHttpClientConnectionManager;
import org.apache.http.util.EntityUtils;
import org.ektorp.http.StdHttpClient;

/**
 * The HTTP under Ektorp, whose own client drops a path prefix, sends passwords as ASCII, caches,
 * and hides an error's status. Thread-safe.
 */
final class CouchHttpClient {
  private static final int CONNECT_MILLIS = 5_000;
  private static final int CONNECTIONS = 256;
  private static final int REASON_CHARACTERS = 500;

  private final Endpoint endpoint;
  private final HttpHost host;
  private final PoolingHttpClientConnectionManager pool;
  private final CloseableHttpClient http;
  private final LoginThrottle gate = new LoginThrottle();
  private final Set<HttpUriRequest> underWay = ConcurrentHashMap.newKeySet();
  private final Set<HttpUriRequest> suspects = ConcurrentHashMap.newKeySet();
  private volatile boolean answering = true;

  CouchHttpClient(Endpoint endpoint, TlsTrust trust) {
    this.endpoint = endpoint;
    host = new HttpHost(endpoint.host(), endpoint.port(), endpoint.tls() ? "https" : "http");
    ConnectionSocketFactory sockets =
        endpoint.tls()
            ? new SSLConnectionSocketFactory(trust.context())
            : PlainConnectionSocketFactory.INSTANCE;
    pool =
        new PoolingHttpClientConnectionManager(
            RegistryBuilder.<ConnectionSocketFactory>create()
                .register(host.getSchemeName(), sockets)
                .build());
    pool.setMaxTotal(CONNECTIONS);
    pool.setDefaultMaxPerRoute(CONNECTIONS);
    http = HttpClients.createMinimal(pool);
  }

  /** A client for Ektorp that gives up after so much silence, and throws on an error status. */
  StdHttpClient client(Duration patience) {
    RequestConfig config =
        RequestConfig.custom()
            .setConnectTimeout(CONNECT_MILLIS)
            .setConnectionRequestTimeout(CONNECT_MILLIS)
            .setSocketTimeout((int) patience.toMillis())
            .setNormalizeUri(false)
            .build();
    return new StdHttpClient(http) {
      @Override
      protected org.ektorp.http.HttpResponse executeRequest(
          HttpUriRequest request, boolean uncached) {
        return createHttpResponse(send((HttpRequestBase) request, config), request);
      }
    };
  }

  boolean answering() {
    return answering;
  }

  private HttpResponse send(HttpRequestBase request, RequestConfig config) {
    gate.pass();
    address(request);
    request.setConfig(config);
    underWay.add(request);
    try {
      HttpResponse response = http.execute(host, request);
      underWay.remove(request);
      suspects.remove(request);
      answered();
      int status = response.getStatusLine().getStatusCode();
      // Ektorp asks by HEAD whether a database exists, and expects to see the 404.
      if (status >= 300 && !(status == 404 && request.getMethod().equals("HEAD"))) {
        throw refusal(status, response);
      }
      gate.accepted();
      return response;
    } catch (IOException e) {
      underWay.remove(request);
      suspects.remove(request);
      throw failure(e);
    }
  }

  private void address(HttpRequestBase request) {
    // Ektorp encodes a space as a plus, which means a space only in a query.
    request.setURI(URI.create(endpoint.path() + request.getURI().toString().replace("+", "%20")));
    request.setHeader("Accept", "application/json");
    Endpoint.Login login = endpoint.login();
    if (login != null) {
      byte[] pair = (login.user() + ":" + login.password()).getBytes(UTF_8);
      request.setHeader("Authorization", "Basic " + Base64.getEncoder().encodeToString(pair));
    }
  }

  /** After a silence, requests from before it may be waiting on connections that are dead. */
  private void answered() {
    answering = true;
    suspects.forEach(HttpUriRequest::abort);
    suspects.clear();
  }

  CouchException failure(Exception cause) {
    if (cause instanceof JsonProcessingException) {
      return new CouchException(0, "", this + " answered with no JSON; check the URL", cause);
    }
    if (cause instanceof SocketTimeoutException) {
      suspects.addAll(underWay);
    }
    answering = false;
    pool.closeIdleConnections(0, MILLISECONDS);
    return new CouchException(0, "", ServerException.unreachable(toString(), cause), cause);
  }

  private CouchException refusal(int status, HttpResponse response) throws IOException {
    String reason = response.getStatusLine().getReasonPhrase();
    if (response.getEntity() != null) {
      try {
        JsonNode body = Json.MAPPER.readTree(EntityUtils.toByteArray(response.getEntity()));
        reason = body.has("error") ? Row.reason(body) : reason;
      } catch (JsonProcessingException fromAGateway) {
        reason = reason + " (not from CouchDB itself)";
      }
    }
    reason = reason.substring(0, Math.min(reason.length(), REASON_CHARACTERS));
    String fix = status == 401 || status == 403 ? "; check the user, password and rights" : "";
    CouchException refusal =
        new CouchException(status, reason, this + " answered " + status + " " + reason + fix, null);
    if (refusal.isBadLogin()) {
      gate.refused(refusal);
    } else if (status < 500) {
      gate.accepted();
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
