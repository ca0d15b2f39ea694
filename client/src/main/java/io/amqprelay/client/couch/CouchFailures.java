package io.amqprelay.client.couch;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonNode;
import io.amqprelay.client.concurrent.Deadline;
import io.amqprelay.client.connect.ServerException;
import io.amqprelay.message.json.Json;
import java.io.IOException;
import java.time.Duration;
import org.apache.http.HttpResponse;
import org.apache.http.util.EntityUtils;

/**
 * Turns failed requests into {@link CouchException}s, and remembers what the failures say about the
 * server. Thread-safe.
 */
final class CouchFailures {

  /** Time to repeat what timed out, in a way that needs no answer from a silent node. */
  private static final Duration LATELY = Duration.ofSeconds(10);

  private static final int REASON_CHARACTERS = 500;

  private final String server;
  private final LoginThrottle logins;
  private final Runnable closeIdleConnections;
  private volatile boolean answering = true;
  private volatile Deadline afterLastTimeout = Deadline.now();

  CouchFailures(String server, LoginThrottle logins, Runnable closeIdleConnections) {
    this.server = server;
    this.logins = logins;
    this.closeIdleConnections = closeIdleConnections;
  }

  /** How messages name the server as a whole. */
  String server() {
    return server;
  }

  boolean timedOutLately() {
    return !afterLastTimeout.passed();
  }

  boolean answering() {
    return answering;
  }

  /** Notes that an answer came, and throws unless its status confirms the request. */
  void check(HttpResponse response) throws IOException {
    answering = true;
    int status = response.getStatusLine().getStatusCode();
    if (status == 202) {
      EntityUtils.consume(response.getEntity());
      String reason = "the write quorum was missed";
      throw new CouchException(status, reason, server + " answered 202: " + reason, null);
    } else if (status >= 300) {
      throw refusal(status, response);
    }
    logins.accepted();
  }

  /**
   * A request got no usable answer. When one connection has failed, the idle connections are likely
   * dead too.
   */
  CouchException unanswered(String asked, Exception cause) {
    if (cause instanceof JsonProcessingException) {
      return new CouchException(0, "", asked + " answered with no JSON; check the URL", cause);
    }
    answering = false;
    closeIdleConnections.run();
    CouchException failure =
        new CouchException(0, "", ServerException.unreachable(asked, cause), cause);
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
    CouchException refusal = CouchException.answered(server, status, reason);
    if (refusal.isBadLogin()) {
      logins.refused(refusal);
    } else if (status < 500) {
      logins.accepted();
    }
    return refusal;
  }
}
