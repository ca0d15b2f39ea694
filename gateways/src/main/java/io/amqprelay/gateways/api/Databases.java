package io.amqprelay.gateways.api;

import io.amqprelay.config.Config;
import io.amqprelay.config.Settings;
import io.amqprelay.gateways.http.Call;
import io.amqprelay.gateways.http.HttpError;
import io.amqprelay.relay.couch.Couch;
import io.amqprelay.relay.couch.Database;
import io.amqprelay.relay.rejected.Rejected;
import java.util.List;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The databases that a key may read: the message database, and those in {@code allowed-dbs}. */
record Databases(Couch couch, Supplier<@Nullable Config> config) {
  /** The one that the parameter {@code db} names. */
  Database of(Call call) {
    return couch.database(loaded().settings().database(call.query("db"), "db"));
  }

  /** The default comes first. */
  List<String> names() {
    Settings settings = loaded().settings();
    return Stream.concat(Stream.of(settings.messageDb()), settings.allowedDbs().stream())
        .distinct()
        .toList();
  }

  Rejected rejected() {
    return new Rejected(couch, loaded());
  }

  private Config loaded() {
    Config now = config.get();
    if (now == null) {
      throw new HttpError(503, "the config document has not been read yet; /readyz has the cause");
    }
    return now;
  }
}
