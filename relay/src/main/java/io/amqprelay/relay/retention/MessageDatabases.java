package io.amqprelay.relay.retention;

import io.amqprelay.config.RetentionRule;
import io.amqprelay.relay.couch.CouchException;
import io.amqprelay.relay.couch.Database;
import io.amqprelay.relay.periods.PeriodList;
import io.amqprelay.relay.periods.Periods;
import io.amqprelay.relay.read.FeedView;
import io.amqprelay.relay.server.ServerException;
import io.amqprelay.relay.write.DirectWrites;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The databases under one name: the plain one, and the periods that retention has made.
 * Thread-safe; its methods throw {@link ServerException}.
 */
public final class MessageDatabases {
  private final Periods periods;
  private final DirectWrites writes;
  private volatile boolean prepared;

  /** The rule is null where retention is off. Touches no server. */
  public MessageDatabases(Periods periods, @Nullable RetentionRule rule) {
    this.periods = periods;
    writes = new DirectWrites(periods, rule);
  }

  /**
   * Those that exist now: the plain one, and then the periods from the oldest, also those that have
   * expired and are not dropped yet. A period may be dropped at any moment.
   */
  public List<Database> all() {
    return Stream.concat(
            Stream.of(periods.plain()), listed().periods().stream().map(periods::database))
        .filter(Database::exists)
        .toList();
  }

  /** With the periods that the list lacks, where the user may ask CouchDB for its databases. */
  private PeriodList listed() {
    PeriodList list = periods.read();
    try {
      return list.with(periods.existing());
    } catch (CouchException e) {
      if (e.isDenied()) {
        return list;
      }
      throw e;
    }
  }

  /**
   * Stores each document in the period of its own {@code seq}, or in the plain database without
   * retention, unless any of the databases holds its id. What is missing is created as a relay
   * would. See {@link DirectWrites#store}.
   */
  public List<DirectWrites.Result> store(List<DirectWrites.Item> items) {
    if (!prepared) {
      Database plain = periods.plain();
      plain.create();
      try {
        FeedView.ensure(plain);
      } catch (CouchException e) {
        // A mere member stores without the view, as a relay does.
        if (!e.isDenied()) {
          throw e;
        }
      }
      prepared = true;
    }
    return writes.store(items);
  }
}
