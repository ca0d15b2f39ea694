package io.amqprelay.http.server;

/** Ends a call with this status, and the message as the answer's {@code error}. */
public final class HttpError extends RuntimeException {
  private final int status;

  public HttpError(int status, String message) {
    super(message, null, false, false);
    this.status = status;
  }

  public int status() {
    return status;
  }
}
