package io.amqprelay.relay.index;

import io.amqprelay.client.connect.ServerException;

/** The index cannot give a right answer as it is. */
public final class IndexMismatchException extends ServerException {
  IndexMismatchException(String cause) {
    super(cause);
  }
}
