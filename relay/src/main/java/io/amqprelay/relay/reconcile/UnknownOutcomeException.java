package io.amqprelay.relay.reconcile;

import io.amqprelay.client.connect.ServerException;

/** A command sent its change to CouchDB and got no confirmation. It may take effect even later. */
public final class UnknownOutcomeException extends ServerException {
  UnknownOutcomeException(String question, ServerException cause) {
    super(
        "it is not known whether %s, and the change may take effect later; repeat the command to be sure: %s"
            .formatted(question, cause.getMessage()),
        cause);
  }
}
