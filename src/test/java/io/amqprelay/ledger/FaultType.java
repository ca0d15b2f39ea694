package io.amqprelay.ledger;

import java.time.Duration;

/** The faults that the ledger injects on single servers. */
enum FaultType implements LedgerFault {
  KILL_RELAY("kill the relay", 5, true),
  KILL_RABBITMQ("kill RabbitMQ", 2, true),
  KILL_COUCHDB("kill CouchDB", 2, false),
  CUT_RABBITMQ("cut RabbitMQ's connections", 4, true),
  CUT_COUCHDB("cut CouchDB's connections", 3, false),
  STALL_RABBITMQ("stall RabbitMQ's connections", 2, true),
  STALL_COUCHDB("stall CouchDB's connections", 2, false);

  /** Its share of a long schedule. The slow ones are rarer. */
  final int weight;

  /** Whether it is a crash or a lost broker connection. No other fault excuses a redelivery. */
  final boolean endsSession;

  private final String words;

  FaultType(String words, int weight, boolean endsSession) {
    this.words = words;
    this.weight = weight;
    this.endsSession = endsSession;
  }

  @Override
  public Duration recoveryLimit() {
    return LedgerReport.RECOVERY_LIMIT;
  }

  @Override
  public String toString() {
    return words;
  }
}
