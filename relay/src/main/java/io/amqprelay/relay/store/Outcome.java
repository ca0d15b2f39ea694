package io.amqprelay.relay.store;

/** How a message's way through the relay ended. All but the last let it leave its queue. */
public enum Outcome {
  STORED,
  /** CouchDB held it already. */
  REPEATED,
  /** The rejected database holds it. */
  REJECTED,
  FILTERED,
  /** Its channel closed first, so the broker delivers it again. */
  DROPPED
}
