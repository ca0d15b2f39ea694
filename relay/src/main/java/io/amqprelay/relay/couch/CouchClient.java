package io.amqprelay.relay.couch;

import com.fasterxml.jackson.databind.ObjectMapper;
import io.amqprelay.config.DatabaseName;
import io.amqprelay.config.Json;
import io.amqprelay.relay.server.Endpoint;
import io.amqprelay.relay.server.TlsTrust;
import java.time.Duration;
import org.ektorp.CouchDbConnector;
import org.ektorp.CouchDbInstance;
import org.ektorp.impl.ObjectMapperFactory;
import org.ektorp.impl.StdCouchDbInstance;

/** A CouchDB server. It connects on first use. Thread-safe. */
public final class CouchClient implements AutoCloseable {
  /** For one small document. Short, because it is how a silent server is noticed. */
  private static final Duration QUICK = Duration.ofSeconds(8);

  /** For bulk writes, and for queries that may wait for an index. */
  private static final Duration PATIENT = Duration.ofMinutes(2);

  private static final ObjectMapperFactory SHARED_MAPPER =
      new ObjectMapperFactory() {
        @Override
        public ObjectMapper createObjectMapper() {
          return Json.MAPPER;
        }

        @Override
        public ObjectMapper createObjectMapper(CouchDbConnector connector) {
          return Json.MAPPER;
        }
      };

  private final CouchHttpClient wire;
  private final CouchDbInstance quick;
  private final CouchDbInstance patient;

  public CouchClient(Endpoint endpoint, TlsTrust trust) {
    wire = new CouchHttpClient(endpoint, trust);
    quick = new StdCouchDbInstance(wire.client(QUICK), SHARED_MAPPER);
    patient = new StdCouchDbInstance(wire.client(PATIENT), SHARED_MAPPER);
  }

  /** A handle on a database, which need not exist. */
  public Database database(String name) {
    return new Database(wire, quick, patient, DatabaseName.check(name, "database"));
  }

  /** Whether the last request to end got any answer. */
  public boolean answering() {
    return wire.answering();
  }

  /** Ends the requests that are under way, too. */
  @Override
  public void close() {
    wire.close();
  }
}
