package io.amqprelay.relay.configdb;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.databind.node.ObjectNode;
import com.rabbitmq.client.AMQP;
import io.amqprelay.client.concurrent.Deadline;
import io.amqprelay.client.concurrent.Sleeper;
import io.amqprelay.client.couch.CouchException;
import io.amqprelay.client.couch.Database;
import io.amqprelay.config.Flags;
import io.amqprelay.config.Placement;
import io.amqprelay.config.QueueSpec;
import io.amqprelay.message.json.ConfigException;
import io.amqprelay.message.json.Json;
import io.amqprelay.relay.amqp.AmqpConnection;
import io.amqprelay.relay.amqp.BrokerException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Keeps a config database to one virtual host of one broker. Thread-safe; a method throws {@link
 * ConfigException} if its caller is connected to another.
 *
 * <p>AMQP gives a broker no identity: host names change, and so does the cluster's name in a new
 * container. So the first relay declares a marker, a durable exchange with a random name, and notes
 * it in a {@link BrokerRecord}. Every node of a cluster has the marker, for as long as it has the
 * queues. The marker is internal, so that a copy of the broker's definitions lacks it.
 *
 * <p>A broker at the known address that lacks the marker was wiped, or is a second broker that has
 * the same name in another network. A relay that finds one asks through the record, and marks the
 * broker again unless a relay that sees the marker answers.
 */
public final class BrokerClaim {
  /** How often a running relay must call {@link #isSettled}, to answer in time. */
  public static final Duration BETWEEN_LOOKS = Duration.ofSeconds(1);

  private static final Logger log = LoggerFactory.getLogger(BrokerClaim.class);

  private static final Duration ANSWER = Duration.ofSeconds(4);

  /** How long a new marker may take to show on another node of a cluster. */
  private static final Duration SPREADING = Duration.ofSeconds(1);

  private static final Duration BETWEEN_TRIES = Duration.ofMillis(250);

  private final Database db;

  /** The marker that the last {@link #claim} ended with. */
  private volatile @Nullable String claimed;

  public BrokerClaim(Database db) {
    this.db = db;
  }

  /** Whether a relay has run on the database, so that it belongs to some broker. */
  public boolean isTaken() {
    return peek().exists() || !SavedConfig.declared(db).isEmpty();
  }

  /** For a relay that has connected. It needs no CouchDB if the broker is the one it had before. */
  public void admit(AmqpConnection connection, BrokerLocation here) {
    String known = claimed;
    if (known == null || !hasExchange(connection, known)) {
      claim(connection, here);
    }
  }

  /** Whether the record is as the last {@link #claim} left it. If not, claim again. */
  public boolean isSettled() {
    BrokerRecord record = recordOf(db.onQueryConnections().read(BrokerRecord.ID));
    return record.marker().equals(claimed) && !record.isAsked();
  }

  /** Returns once the database belongs to this broker. */
  public void claim(AmqpConnection connection, BrokerLocation here) {
    while (true) {
      try {
        claimed = settle(connection, here).marker();
        return;
      } catch (CouchException e) {
        if (!e.isConflict()) {
          throw e;
        }
      }
    }
  }

  private BrokerRecord settle(AmqpConnection connection, BrokerLocation here) {
    Deadline deadline = Deadline.now();
    BrokerRecord waitedOn = null;
    while (true) {
      BrokerRecord record = read();
      if (!record.exists()) {
        // An upgrade may well come with a wiped broker, where that is a default container.
        if (!here.virtualHost().equals(BrokerLocation.DEFAULT_VIRTUAL_HOST)) {
          checkDeclaredQueues(connection, here);
        }
        return save(record, record.movedTo(here, mark(connection)));
      }
      checkVirtualHost(record, here);
      if (hasExchange(connection, record.marker())) {
        return save(record, record.confirmedFrom(here));
      }
      Optional<String> earlier = earlierMarker(connection, record);
      if (earlier.isPresent()) {
        log.warn("another broker had taken the config database {}; it is back here", db.name());
        return save(record, record.returnedTo(earlier.get()).confirmedFrom(here));
      } else if (record.wasRedirectedTo(here)) {
        log.warn("the config database {} follows its amqp-host to {}", db.name(), here);
        return save(record, record.movedTo(here, mark(connection)));
      } else if (record.hasAddressOf(here) && !record.isAsked()) {
        save(record, record.asked());
      } else if (waitedOn == null || !isSameQuestion(waitedOn, record)) {
        waitedOn = record;
        deadline = Deadline.in(record.hasAddressOf(here) ? ANSWER : SPREADING);
      } else if (!deadline.passed()) {
        new Sleeper().sleep(BETWEEN_TRIES);
      } else if (record.hasAddressOf(here)) {
        log.warn("{} has lost its data, or is new; what the listeners need is declared anew", here);
        return save(record, record.markedAgain(mark(connection)));
      } else {
        throw belongsElsewhere(record, here);
      }
    }
  }

  private static boolean isSameQuestion(BrokerRecord one, BrokerRecord other) {
    return one.marker().equals(other.marker()) && one.isAsked() == other.isAsked();
  }

  /** For a command that is about to write the config. Unlike a relay, it never guesses. */
  public void claimForCommand(AmqpConnection connection, BrokerLocation here) {
    BrokerRecord record = peek();
    if (!record.exists()) {
      checkDeclaredQueues(connection, here);
    } else if (!record.wasRedirectedTo(here)) {
      checkVirtualHost(record, here);
      requireMarker(connection, record, here);
    }
    claim(connection, here);
  }

  /** Refuses what {@link #claim} would certainly refuse, and changes nothing. */
  public void check(AmqpConnection connection, BrokerLocation here) {
    BrokerRecord record = peek();
    if (!record.exists()) {
      return;
    }
    checkVirtualHost(record, here);
    if (record.hasAddressOf(here) || record.wasRedirectedTo(here)) {
      return;
    }
    try {
      requireMarker(connection, record, here);
    } catch (BrokerException e) {
      // A user who may only send commands is left to the relays, which have checked their broker.
      if (e.code() != AMQP.ACCESS_REFUSED) {
        throw e;
      }
    }
  }

  private void requireMarker(AmqpConnection connection, BrokerRecord record, BrokerLocation here) {
    Deadline deadline = Deadline.in(SPREADING);
    while (!hasExchange(connection, record.marker())
        && earlierMarker(connection, record).isEmpty()) {
      if (deadline.passed()) {
        throw belongsElsewhere(record, here);
      }
      new Sleeper().sleep(BETWEEN_TRIES);
    }
  }

  /** For a broker that gives no connection: whether relays of this database are known to use it. */
  public boolean knows(BrokerLocation here) {
    BrokerRecord record = peek();
    if (record.exists()) {
      checkVirtualHost(record, here);
    }
    return record.hasAddressOf(here) || record.wasRedirectedTo(here);
  }

  /** Whether the database certainly belongs to this broker. */
  public boolean isAt(AmqpConnection connection, BrokerLocation here) {
    BrokerRecord record = peek();
    return record.hasVirtualHostOf(here) && hasExchange(connection, record.marker());
  }

  /** Gives the database to this broker. The relays on another stop. */
  public void move(AmqpConnection connection, BrokerLocation here) {
    String marker = mark(connection);
    read();
    db.update(BrokerRecord.ID, old -> new BrokerRecord(old).movedTo(here, marker).json());
  }

  /** Earlier releases recorded no broker, so only their queues show where they ran. */
  private void checkDeclaredQueues(AmqpConnection connection, BrokerLocation here) {
    List<String> queues =
        LastGoodConfig.declared(db).stream()
            .filter(BrokerClaim::outlivesRelay)
            .map(Placement::queue)
            .toList();
    if (!queues.isEmpty() && queues.stream().noneMatch(queue -> hasQueue(connection, queue))) {
      throw refusal(
          "a virtual host that has the queue %s, and %s has none of its listeners' queues"
              .formatted(queues.get(0), here));
    }
  }

  private static boolean outlivesRelay(Placement listener) {
    Flags flags = listener.spec().queue().flags();
    return !listener.queue().isEmpty()
        && Stream.of(Flags.Flag.EXCLUSIVE, Flags.Flag.AUTO_DELETE).noneMatch(flags::is);
  }

  private static boolean hasQueue(AmqpConnection connection, String queue) {
    try {
      return connection.unlessMissing(it -> it.queueDeclarePassive(queue)).isPresent();
    } catch (BrokerException e) {
      if (e.isConnectionFailure()) {
        throw e;
      }
      // It is locked, or its node is down.
      return e.code() != AMQP.ACCESS_REFUSED;
    }
  }

  private void checkVirtualHost(BrokerRecord record, BrokerLocation here) {
    if (!record.hasVirtualHostOf(here)) {
      throw belongsElsewhere(record, here);
    }
  }

  private ConfigException belongsElsewhere(BrokerRecord record, BrokerLocation here) {
    return refusal(
        record.location()
            + (record.hasVirtualHostOf(here)
                ? ", and the broker at %s is another, or has lost its data"
                    .formatted(String.join(",", here.addresses()))
                : ", and not to " + here));
  }

  private ConfigException refusal(String owner) {
    return new ConfigException(
        ("the config database %s belongs to %s. Correct --amqp or AMQP_URL; or, for a separate"
                + " installation, set --config-db or RELAY_CONFIG_DB to another database; or, to"
                + " move this installation here, run: amqp-relay config move")
            .formatted(db.name(), owner));
  }

  private static Optional<String> earlierMarker(AmqpConnection connection, BrokerRecord record) {
    return record.earlierMarkers().stream().filter(it -> hasExchange(connection, it)).findFirst();
  }

  private static boolean hasExchange(AmqpConnection connection, String name) {
    return connection.unlessMissing(it -> it.exchangeDeclarePassive(name)).isPresent();
  }

  private static String mark(AmqpConnection connection) {
    String marker = QueueSpec.INTERNAL_PREFIX + "config:" + UUID.randomUUID();
    connection.call(it -> it.exchangeDeclare(marker, "fanout", true, false, true, Map.of()));
    return marker;
  }

  private BrokerRecord save(BrokerRecord old, BrokerRecord next) {
    if (!next.equals(old)) {
      db.write(next.json());
    }
    return next;
  }

  private BrokerRecord read() {
    return recordOf(db.readResolved(BrokerRecord.ID, (winner, loser) -> winner));
  }

  /** Writes nothing and needs no quorum. */
  private BrokerRecord peek() {
    try {
      return recordOf(db.read(BrokerRecord.ID));
    } catch (CouchException e) {
      if (e.isMissingDatabase()) {
        return recordOf(null);
      }
      throw e;
    }
  }

  private static BrokerRecord recordOf(@Nullable ObjectNode json) {
    return new BrokerRecord(requireNonNullElse(json, Json.object()));
  }
}
