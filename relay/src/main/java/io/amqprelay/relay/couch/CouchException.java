package io.amqprelay.relay.couch;

import io.amqprelay.relay.server.ServerException;
import org.jspecify.annotations.Nullable;

/** CouchDB did not confirm a request. */
public final class CouchException extends ServerException {
  private final int status;
  private final String reason;

  /** The status is 0 where no usable answer came. */
  CouchException(int status, String reason, String message, @Nullable Throwable cause) {
    super(message, cause);
    this.status = status;
    this.reason = reason;
  }

  public int status() {
    return status;
  }

  /** CouchDB's own error and reason. */
  public String reason() {
    return reason;
  }

  public boolean isConflict() {
    return status == 409;
  }

  public boolean isMissing() {
    return status == 404;
  }

  public boolean isMissingDatabase() {
    return isMissing() && reason.contains("Database does not exist");
  }

  public boolean isDenied() {
    return status == 401 || status == 403;
  }

  /** Whether one document could have caused it: CouchDB then fails the whole request. */
  public boolean mayBeTheDocuments() {
    return status == 400 || status == 413 || status == 500;
  }

  boolean isBadLogin() {
    return isDenied() && (reason.contains("password is incorrect") || reason.contains("locked"));
  }
}
