package io.amqprelay.http.api;

import io.amqprelay.config.Config;
import io.amqprelay.config.Settings;
import io.amqprelay.http.server.HttpCall;
import io.amqprelay.http.server.HttpError;
import io.amqprelay.relay.couch.CouchClient;
import io.amqprelay.relay.couch.Database;
import io.amqprelay.relay.rejected.RejectedMessages;
import java.util.List;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The databases that a key may read: the message database, and those in {@code allowed-dbs}. */
record Databases(CouchClient couch, Supplier<@Nullable Config> config) {
  /** The one that the parameter {@code db} names. */
  Database of(HttpCall call) {
    return couch.database(loaded().settings().database(call.query("db"), "db"));
  }

  /** The default comes first. */
  List<String> names() {
    Settings settings = loaded().settings();
    return Stream.concat(Stream.of(settings.messageDb()), settings.allowedDbs().stream())
        .distinct()
        .toList();
  }

  RejectedMessages rejected() {
    return new RejectedMessages(couch, loaded());
  }

  private Config loaded() {
    Config now = config.get();
    if (now == null) {
      throw new HttpError(503, "the config document has not been read yet; /readyz has the cause");
    }
    return now;
  }
}
