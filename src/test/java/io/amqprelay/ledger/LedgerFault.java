package io.amqprelay.ledger;

import java.time.Duration;

/** A type of fault, on single servers or on clusters. */
sealed interface LedgerFault permits FaultType, ClusterFaultType {
  /** How soon the relays must store again. */
  Duration recoveryLimit();

  /** Its place in the report. */
  int ordinal();
}
