package io.amqprelay.store.index;

import io.amqprelay.client.connect.ServerException;

/** The index cannot give a right answer as it is. */
public final class IndexMismatchException extends ServerException {
  public IndexMismatchException(String cause) {
    super(cause);
  }
}
