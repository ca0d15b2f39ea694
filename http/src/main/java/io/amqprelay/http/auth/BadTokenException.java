package io.amqprelay.http.auth;

/** A token is not accepted. The message names the cause, and never quotes the token itself. */
public final class BadTokenException extends RuntimeException {
  BadTokenException(String cause) {
    super("the token " + cause, null, false, false);
  }
}
