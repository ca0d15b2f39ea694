package io.amqprelay.http.server;

import static java.util.Objects.requireNonNullElse;

import io.amqprelay.client.concurrent.MemoryLimiter;
import io.amqprelay.client.connect.ServerException;
import io.amqprelay.http.auth.BadTokenException;
import io.amqprelay.http.auth.FeedToken;
import io.amqprelay.message.json.ConfigException;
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
  private final MemoryLimiter memory;
  private final HttpAccess access;

  RequestDispatcher(HttpAccess access, MemoryLimiter memory) {
    this.memory = memory;
    this.access = access;
  }

  void serve(Route route, Context context) {
    if (!route.countsAsCall()) {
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

  /** Answers the request by which a browser asks whether another site's page may call. */
  void preflight(Context context) {
    if (!allowOrigin(context)) {
      refuse(context, new HttpError(403, "this origin is not one of --cors-origin"));
      return;
    }
    context.status(204);
    context.header("Access-Control-Allow-Methods", "GET, POST, DELETE");
    context.header(
        "Access-Control-Allow-Headers",
        "Authorization, Content-Type, Last-Event-ID, " + CallerCheck.HEADER);
    context.header("Access-Control-Max-Age", "600");
  }

  /** Not by Javalin's plugin, whose headers are lost when an error resets the response. */
  private boolean allowOrigin(Context context) {
    String allowed = access.origins().allow(context.header("Origin"));
    if (allowed != null) {
      context.header("Access-Control-Allow-Origin", allowed).header("Vary", "Origin");
    }
    return allowed != null;
  }

  private void answer(Route route, Context context) {
    try (RequestBody body = new RequestBody(context.req(), memory.newAccount())) {
      FeedToken token = new CallerCheck(access).check(route, context, body);
      RequestBody.checkSize(context.req().getContentLengthLong(), RequestBody.MAX_BYTES);
      String caller =
          token != null ? "a token" : access.keys().name(context.header(CallerCheck.HEADER));
      HttpCall call = new HttpCall(context, body, token, caller);
      if (access.logsReads() && route.right() != null && route.method().equals("GET")) {
        LOG.info("{} reads {}", caller, call);
      }
      Reply reply = route.handler().answer(call);
      send(context, reply);
      if (reply.body() instanceof Reply.Streamed streamed) {
        OpenResponse.start(context, streamed.start(), e -> explain(route, e), this);
      }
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
    } else if (failure instanceof BadTokenException) {
      return new HttpError(401, message);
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

  void refuse(Context context, HttpError error) {
    if (context.res().isCommitted()) {
      // Part of the response is sent. Ending it normally would make it look complete.
      ServletContextRequest.getServletContextRequest(context.req())
          .getServletChannel()
          .abort(error);
      return;
    }
    context.res().reset();
    if (error.status() == 401) {
      String orToken = access.tokens() == null ? "" : ", Bearer";
      context.header("WWW-Authenticate", "ApiKey header=\"" + CallerCheck.HEADER + "\"" + orToken);
    }
    try {
      send(context, Reply.error(error.status(), requireNonNullElse(error.getMessage(), "")));
    } catch (IOException | InterruptedException e) {
      LOG.debug("a client left before its answer", e);
    }
  }

  private void send(Context context, Reply reply) throws IOException, InterruptedException {
    HttpServletResponse response = context.res();
    response.setStatus(reply.status());
    response.setContentType(reply.contentType());
    HEADERS.forEach(response::setHeader);
    if (reply.isDownload()) {
      response.setHeader("Content-Disposition", "attachment");
    }
    allowOrigin(context);
    reply.body().writeTo(response.getOutputStream());
  }
}
