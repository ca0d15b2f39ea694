package io.amqprelay.ledger;

import static io.amqprelay.harness.ServerPair.Server.COUCHDB;
import static io.amqprelay.harness.ServerPair.Server.RABBITMQ;

import io.amqprelay.harness.ServerPair.Server;
import java.time.Duration;
import java.util.Arrays;
import java.util.Iterator;

/** The faults that the ledger injects on clusters. */
enum ClusterFaultType implements LedgerFault {
  KILL_RELAY("kill a relay", null, 5),
  KILL_RABBITMQ_NODE("kill a RabbitMQ node", RABBITMQ, 3),
  KILL_RABBITMQ_MAJORITY("kill two RabbitMQ nodes", RABBITMQ, 1),
  STALL_RABBITMQ_NODE("stall a RabbitMQ node", RABBITMQ, 2),
  STALL_RABBITMQ_MAJORITY("stall two RabbitMQ nodes", RABBITMQ, 1),
  WIPE_RABBITMQ_NODE("wipe a RabbitMQ node", RABBITMQ, 1),
  DRAIN_RABBITMQ_NODE("drain a RabbitMQ node", RABBITMQ, 2),
  KILL_COUCHDB_NODE("kill a CouchDB node", COUCHDB, 6),
  KILL_COUCHDB_MAJORITY("kill two CouchDB nodes", COUCHDB, 2),
  STALL_COUCHDB_NODE("stall a CouchDB node", COUCHDB, 4),
  STALL_COUCHDB_MAJORITY("stall two CouchDB nodes", COUCHDB, 2),
  WIPE_COUCHDB_NODE("wipe a CouchDB node", COUCHDB, 1);

  /** How soon the relays must store again while a majority of each server is alive. */
  static final Duration RECOVERY_LIMIT = Duration.ofSeconds(30);

  /** The server whose nodes it affects, or null. */
  final Server server;

  /** Its share of a long schedule. The slow ones are rarer. */
  final int weight;

  private final String words;

  /** The names that the command line takes. */
  static final class Names implements Iterable<String> {
    @Override
    public Iterator<String> iterator() {
      return Arrays.stream(values()).map(Enum::name).iterator();
    }
  }

  ClusterFaultType(String words, Server server, int weight) {
    this.words = words;
    this.server = server;
    this.weight = weight;
  }

  boolean takesMajority() {
    return switch (this) {
      case KILL_RABBITMQ_MAJORITY,
          STALL_RABBITMQ_MAJORITY,
          KILL_COUCHDB_MAJORITY,
          STALL_COUCHDB_MAJORITY ->
          true;
      default -> false;
    };
  }

  @Override
  public Duration recoveryLimit() {
    return RECOVERY_LIMIT;
  }

  @Override
  public String toString() {
    return words;
  }
}
