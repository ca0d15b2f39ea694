package io.amqprelay.relay.write;

/** Why a delivery may be acked. A delivery that has none of these outcomes stays in its queue. */
public enum DeliveryOutcome {
  STORED,
  /** CouchDB held it already. */
  REPEATED,
  /** The rejected database holds it. */
  REJECTED,
  /** The listener's filter does not want it. */
  FILTERED
}
