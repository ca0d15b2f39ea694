package io.amqprelay.client.couch;

import com.fasterxml.jackson.databind.JsonNode;
import io.amqprelay.client.connect.ServerException;
import java.net.SocketTimeoutException;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** CouchDB did not confirm a request. */
public final class CouchException extends ServerException {
  private final int status;
  private final String reason;

  /** The status is 0 where no usable answer came. */
  public CouchException(int status, String reason, String message, @Nullable Throwable cause) {
    super(message, cause);
    this.status = status;
    this.reason = reason;
  }

  /** An error status, with what to do about it where CouchDB's own words do not say. */
  static CouchException answered(String server, int status, String reason) {
    String message = server + " answered " + status + " " + reason + advice(status, reason);
    return new CouchException(status, reason, message, null);
  }

  private static String advice(int status, String reason) {
    if (status == 401 || status == 403) {
      return "; check the user, password and rights";
    } else if (status == 507 || (status == 500 && reason.contains("enospc"))) {
      return "; its disk is full";
    }
    // CouchDB says only this when each copy's writer has crashed, whatever made it crash.
    return status == 500 && reason.equals("error: internal_server_error")
        ? "; it could write no copy, as when its disk is full (its log then says enospc)"
        : "";
  }

  /** The result of a read, or {@code none} if the database that it reads does not exist. */
  public static <T> T unlessNoDatabase(Supplier<T> read, T none) {
    try {
      return read.get();
    } catch (CouchException e) {
      if (e.isMissingDatabase()) {
        return none;
      }
      throw e;
    }
  }

  /** Whether the request needs an admin, and the user is none. */
  public boolean needsAdmin() {
    return isDenied() && reason.contains("admin");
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

  /** Whether the document was deleted, as opposed to one that this copy has never had. */
  public boolean isDeleted() {
    return isMissing() && reason.equals("not_found: deleted");
  }

  public boolean isDenied() {
    return status == 401 || status == 403;
  }

  public boolean isTimeout() {
    return getCause() instanceof SocketTimeoutException;
  }

  /** Whether the connection broke with no answer, and not for want of time. */
  public boolean isConnectionLost() {
    return status == 0 && !isTimeout();
  }

  /** Whether a request was too large as a whole, and not for one document or attachment in it. */
  public boolean isRequestTooLarge() {
    return status == 413 && !reason.matches("(?s)(document|attachment)_too_large.*");
  }

  /** The error and reason of a failed request's body, or of a failed row. */
  public static String reasonIn(JsonNode failure) {
    JsonNode reason = failure.path("reason");
    return failure.path("error").asText()
        + ": "
        + (reason.isContainerNode() ? reason.toString() : reason.asText());
  }

  boolean isBadLogin() {
    return isDenied() && (reason.contains("password is incorrect") || reason.contains("locked"));
  }
}
