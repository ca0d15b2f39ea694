package io.amqprelay.http.server;

import static java.util.Objects.requireNonNullElse;

import io.amqprelay.config.json.ConfigException;
import io.amqprelay.gateways.auth.ApiKeys;
import io.amqprelay.relay.concurrent.MemoryBudget;
import io.amqprelay.relay.concurrent.MemoryLimiter;
import io.amqprelay.relay.server.ServerException;
import io.javalin.http.Context;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.Map;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeoutException;
import org.eclipse.jetty.ee10.servlet.ServletContextRequest;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Takes each request through the same steps: key, limits, handler, and errors as JSON. */
final class RequestDispatcher {
  /** Calls that need a key, at once. The server has more threads, so that probes are answered. */
  static final int MAX_CALLS = 200;

  private static final Logger LOG = LoggerFactory.getLogger(RequestDispatcher.class);

  private static final Map<String, String> HEADERS =
      Map.of(
          "Content-Security-Policy",
          "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self';"
              + " connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none';"
              + " require-trusted-types-for 'script'",
          "X-Content-Type-Options",
          "nosniff",
          "Referrer-Policy",
          "no-referrer",
          "Cache-Control",
          "no-store");

  private final Semaphore calls = new Semaphore(MAX_CALLS);
  private final MemoryLimiter bodies = new MemoryLimiter(MemoryBudget.HTTP_REQUESTS);
  private final KeyCheck keyCheck;

  RequestDispatcher(ApiKeys keys) {
    keyCheck = new KeyCheck(keys);
  }

  void serve(Route route, Context context) {
    if (route.right() == null) {
      answer(route, context);
    } else if (calls.tryAcquire()) {
      try {
        answer(route, context);
      } finally {
        calls.release();
      }
    } else {
      refuse(context, new HttpError(503, "over " + MAX_CALLS + " calls at once; try again"));
    }
  }

  private void answer(Route route, Context context) {
    try (RequestBody body = new RequestBody(context.req(), bodies.newAccount())) {
      keyCheck.check(route, context.header(KeyCheck.HEADER), body);
      RequestBody.checkSize(context.req().getContentLengthLong(), RequestBody.MAX_BYTES);
      send(context, route.handler().answer(new HttpCall(context, body)));
    } catch (Exception e) {
      refuse(context, explain(route, e));
    }
  }

  private static HttpError explain(Route route, Throwable failure) {
    Throwable cause = failure.getCause();
    if (cause != null
        && (failure instanceof ExecutionException
            || failure instanceof CompletionException
            || failure instanceof UncheckedIOException)) {
      return explain(route, cause);
    }
    String message = requireNonNullElse(failure.getMessage(), "a server did not answer");
    if (failure instanceof HttpError error) {
      return error;
    } else if (failure instanceof ConfigException) {
      return new HttpError(400, message);
    } else if (failure instanceof InterruptedException) {
      return new HttpError(503, "the relay is stopping");
    } else if (failure instanceof ServerException
        || failure instanceof IOException
        || failure instanceof TimeoutException) {
      return new HttpError(503, message);
    }
    LOG.error("{} {} failed: {}", route.method(), route.path(), failure.toString());
    LOG.debug("where it failed", failure);
    return new HttpError(500, "the relay failed to answer; its log has the cause");
  }

  static void refuse(Context context, HttpError error) {
    if (context.res().isCommitted()) {
      // Part of the response is sent. Ending it normally would make it look complete.
      ServletContextRequest.getServletContextRequest(context.req())
          .getServletChannel()
          .abort(error);
      return;
    }
    context.res().reset();
    if (error.status() == 401) {
      context.header("WWW-Authenticate", "ApiKey header=\"" + KeyCheck.HEADER + "\"");
    }
    try {
      send(context, Reply.error(error.status(), requireNonNullElse(error.getMessage(), "")));
    } catch (IOException | InterruptedException e) {
      LOG.debug("a client left before its answer", e);
    }
  }

  private static void send(Context context, Reply reply) throws IOException, InterruptedException {
    HttpServletResponse response = context.res();
    response.setStatus(reply.status());
    response.setContentType(reply.contentType());
    HEADERS.forEach(response::setHeader);
    reply.body().writeTo(response.getOutputStream());
  }
}
