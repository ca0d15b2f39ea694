package io.amqprelay.client.couch;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.amqprelay.client.connect.Endpoint;
import io.amqprelay.client.connect.NodeRotation;
import io.amqprelay.client.connect.TlsTrust;
import io.amqprelay.message.command.DatabaseName;
import io.amqprelay.message.json.Json;
import java.net.URLEncoder;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import org.ektorp.CouchDbConnector;
import org.ektorp.CouchDbInstance;
import org.ektorp.impl.ObjectMapperFactory;
import org.ektorp.impl.StdCouchDbInstance;

/**
 * A client of a CouchDB server, which connects on first use. Queries have connections of their own,
 * so a slow one never disturbs a write or counts as an outage. Thread-safe.
 */
public final class CouchClient implements AutoCloseable {
  /** A query may have to wait for its index. */
  private static final Duration QUERY_TIMEOUT = Duration.ofMinutes(2);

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

  private final Endpoint endpoint;
  private final NodeRotation nodes;
  private final CouchHttpClient writes;
  private final CouchHttpClient reads;
  private final CouchDbInstance documents;
  private final CouchDbInstance queries;

  public CouchClient(Endpoint endpoint, TlsTrust trust) {
    this.endpoint = endpoint;
    LoginThrottle logins = new LoginThrottle();
    nodes = new NodeRotation(endpoint);
    writes = new CouchHttpClient(endpoint, trust, logins, nodes, false);
    reads = new CouchHttpClient(endpoint, trust, logins, nodes, true);
    documents =
        new StdCouchDbInstance(writes.forEktorp(CouchHttpClient.DOCUMENT_TIMEOUT), SHARED_MAPPER);
    queries = new StdCouchDbInstance(reads.forEktorp(QUERY_TIMEOUT), SHARED_MAPPER);
  }

  /** A handle on a database, which need not exist. */
  public Database database(String name) {
    return database(name, "");
  }

  /** A database of the relay's own, whose name is a valid database name and a short ending. */
  public Database database(String start, String ending) {
    String name = DatabaseName.check(start, "database") + ending;
    return new Database(name, writes, documents, queriesOf(name), this::onQueryConnections);
  }

  /**
   * The names of the databases with a prefix. By default CouchDB tells the names only to a server
   * admin.
   */
  public List<String> databasesStartingWith(String prefix) {
    // No name has a character after z.
    String range = "?start_key=%s&end_key=%s".formatted(key(prefix), key(prefix + "~"));
    return reads.get("/_all_dbs" + range).valueStream().map(JsonNode::asText).toList();
  }

  /** The server's clock, cut to seconds. */
  public Instant date() {
    return reads.date();
  }

  private static String key(String name) {
    return URLEncoder.encode('"' + name + '"', UTF_8);
  }

  public AdminRequests adminRequests() {
    return new AdminRequests(reads, queries.getConnection());
  }

  private Database onQueryConnections(String name) {
    return new Database(name, reads, queries, queriesOf(name), this::onQueryConnections);
  }

  private DatabaseQueries queriesOf(String name) {
    return new DatabaseQueries(reads, queries.createConnector(name, false));
  }

  /** Whether the last request to end, other than a query, got any answer. */
  public boolean answering() {
    return writes.answering();
  }

  public Endpoint endpoint() {
    return endpoint;
  }

  /** The node that requests go to. */
  public Endpoint.Node node() {
    return nodes.current();
  }

  /** Ends the requests that are under way, too. */
  @Override
  public void close() {
    writes.close();
    reads.close();
  }
}
