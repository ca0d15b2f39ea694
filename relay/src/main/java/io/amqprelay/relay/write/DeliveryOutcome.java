package io.amqprelay.relay.write;

/** How a message's way through the relay ended. All but the last let it leave its queue. */
public enum DeliveryOutcome {
  STORED,
  /** CouchDB held it already. */
  REPEATED,
  /** The rejected database holds it. */
  REJECTED,
  FILTERED,
  /** Its channel closed first, so the broker delivers it again. */
  DROPPED
}
