package io.amqprelay.http.server;

import io.javalin.http.Context;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.function.Function;
import org.eclipse.jetty.ee10.servlet.ServletContextRequest;
import org.eclipse.jetty.http.HttpField;
import org.eclipse.jetty.util.IteratingCallback;
import org.eclipse.jetty.util.thread.Scheduler;
import org.jspecify.annotations.Nullable;

/**
 * A response that stays open, and holds no thread. It writes past the servlet's output stream,
 * which would keep a buffer for each connection. No method blocks. Thread-safe.
 */
public final class OpenResponse {
  /** What is to be written. */
  public interface Content {
    /** The next bytes, or null if none wait. The client's socket has taken the last ones. */
    @Nullable ByteBuffer next();

    /** Called once, however the response ends. */
    void closed();
  }

  private final Context context;
  private final ServletContextRequest request;
  private final Function<Throwable, HttpError> explain;
  private final RequestDispatcher dispatcher;
  private final CompletableFuture<@Nullable Void> done = new CompletableFuture<>();
  private final Writes writes = new Writes();
  private volatile @Nullable Content content;
  private volatile @Nullable HttpError ending;
  private Scheduler.@Nullable Task timeout;
  private boolean closed;

  private OpenResponse(
      Context context, Function<Throwable, HttpError> explain, RequestDispatcher dispatcher) {
    this.context = context;
    this.request = ServletContextRequest.getServletContextRequest(context.req());
    this.explain = explain;
    this.dispatcher = dispatcher;
  }

  static void start(
      Context context,
      Consumer<OpenResponse> start,
      Function<Throwable, HttpError> explain,
      RequestDispatcher dispatcher) {
    // Tells nginx to pass each write on at once.
    context.header("X-Accel-Buffering", "no");
    context.future(
        () -> {
          OpenResponse response = new OpenResponse(context, explain, dispatcher);
          start.accept(response);
          return response.done;
        });
  }

  /** The characters of the request's URI and headers, which are held while the response is open. */
  public int requestSize() {
    int size = request.getHttpURI().getPathQuery().length();
    for (HttpField header : request.getHeaders()) {
      size += header.getName().length() + header.getValue().length();
    }
    return size;
  }

  public void setContent(Content source) {
    content = source;
  }

  /** Writes what the content has, as far as the socket takes it now, and the rest later. */
  public void flush() {
    writes.iterate();
  }

  /** Ends after the write that is under way. If nothing is sent yet, the cause is the answer. */
  public void end(Throwable cause) {
    ending = explain.apply(cause);
    writes.iterate();
  }

  public synchronized void endAfter(Duration delay, Throwable cause) {
    if (!closed) {
      timeout =
          request
              .getComponents()
              .getScheduler()
              .schedule(() -> end(cause), delay.toMillis(), TimeUnit.MILLISECONDS);
    }
  }

  /** Closes the connection, with whatever it has not taken. */
  public void cut() {
    synchronized (this) {
      // Afterwards the connection may be serving another request.
      if (closed) {
        return;
      }
      closed = true;
    }
    request.getConnectionMetaData().getConnection().getEndPoint().close();
    end(new HttpError(503, "the client is too slow"));
  }

  private void finish(@Nullable HttpError cause) {
    synchronized (this) {
      closed = true;
      if (timeout != null) {
        timeout.cancel();
      }
    }
    if (content != null) {
      content.closed();
    }
    request
        .getComponents()
        .getExecutor()
        .execute(
            () -> {
              try {
                if (cause != null && !context.res().isCommitted()) {
                  dispatcher.refuse(context, cause);
                }
              } finally {
                done.complete(null);
              }
            });
  }

  /** Jetty calls {@link #process} again after each write, on one thread at a time. */
  private final class Writes extends IteratingCallback {
    @Override
    protected Action process() {
      if (ending != null) {
        return Action.SUCCEEDED;
      }
      ByteBuffer bytes = content == null ? null : content.next();
      if (bytes == null) {
        return Action.IDLE;
      }
      request.getServletContextResponse().write(false, bytes, this);
      return Action.SCHEDULED;
    }

    @Override
    protected void onCompleteSuccess() {
      finish(ending);
    }

    @Override
    protected void onCompleteFailure(Throwable clientLeft) {
      finish(null);
    }
  }
}
