package io.amqprelay.gateways.tcp;

/**
 * A client broke the protocol. The message names the cause, and holds none of the client's text.
 */
public final class BadInputException extends RuntimeException {
  public BadInputException(String cause) {
    super(cause, null, false, false);
  }
}
