package io.amqprelay.relay.couch;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.amqprelay.config.Json;
import java.io.IOException;
import java.io.InputStream;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;
import org.ektorp.CouchDbConnector;
import org.ektorp.CouchDbInstance;
import org.ektorp.DbAccessException;
import org.ektorp.http.HttpResponse;
import org.ektorp.http.URI;
import org.jspecify.annotations.Nullable;

/** One database. Each method makes its request once, and throws {@link CouchException}. */
public final class Database {
  private final CouchHttpClient wire;
  private final CouchDbInstance server;
  private final CouchDbConnector quick;
  private final CouchDbConnector patient;
  private final String name;

  Database(CouchHttpClient wire, CouchDbInstance quick, CouchDbInstance patient, String name) {
    this.wire = wire;
    this.server = quick;
    this.quick = quick.createConnector(name, false);
    this.patient = patient.createConnector(name, false);
    this.name = name;
  }

  public String name() {
    return name;
  }

  /** Creates it if it is missing. One that exists needs no admin's rights. */
  public void create() {
    try {
      call(() -> server.createDatabaseIfNotExists(name));
    } catch (CouchException e) {
      if (e.status() != 412) {
        throw new CouchException(
            e.status(), e.reason(), "cannot open or create " + name + ": " + e.getMessage(), e);
      }
    }
  }

  /** Null if there is no such document; a missing database is an error. */
  public @Nullable ObjectNode read(String id) {
    try {
      return call(() -> quick.get(ObjectNode.class, id));
    } catch (CouchException e) {
      if (e.isMissing() && !e.isMissingDatabase()) {
        return null;
      }
      throw e;
    }
  }

  /** Writes the document under its {@code _id} and {@code _rev}, and sets the new revision. */
  public void write(ObjectNode document) {
    call(
        () -> {
          quick.update(document);
          return document;
        });
  }

  /**
   * Changes a document, again if another write came between. The change gets the present one, or an
   * empty object, and returns the new one.
   */
  public ObjectNode update(String id, UnaryOperator<ObjectNode> change) {
    return update(id, null, change);
  }

  /** The same, but spares a read if {@code likely} is the present document and gets changed. */
  public ObjectNode update(
      String id, @Nullable ObjectNode likely, UnaryOperator<ObjectNode> change) {
    for (ObjectNode guess = likely; ; guess = null) {
      ObjectNode old = guess != null ? guess : requireNonNullElse(read(id), Json.object());
      ObjectNode changed = change.apply(old.deepCopy()).put("_id", id);
      if (old.has("_rev")) {
        changed.set("_rev", old.get("_rev"));
      }
      try {
        if (!changed.equals(old)) {
          write(changed);
          return changed;
        } else if (guess == null) {
          return changed;
        }
      } catch (CouchException e) {
        if (!e.isConflict()) {
          throw e;
        }
      }
    }
  }

  /** Deletes the revision that was read. */
  public void delete(JsonNode document) {
    call(() -> quick.delete(document.path("_id").asText(), document.path("_rev").asText()));
  }

  public byte[] attachment(String id, String attachment) {
    return attachment(id, attachment, InputStream::readAllBytes);
  }

  /** Reads an attachment without holding all of it. */
  public <T> T attachment(String id, String attachment, Reading<T> reading) {
    return call(
        () -> {
          try (InputStream content = patient.getAttachment(id, attachment)) {
            return reading.from(content);
          }
        });
  }

  /** Makes something of a stream. */
  public interface Reading<T> {
    T from(InputStream content) throws IOException;
  }

  /** Writes new documents, and returns a row for each, in order. Only a 201 counts as an answer. */
  public List<Row> writeAll(List<NewDocument> documents) {
    return call(
        () -> {
          HttpResponse response =
              patient
                  .getConnection()
                  .post(uri("_bulk_docs", Map.of()), new BulkDocsEntity(documents));
          List<Row> rows = new ArrayList<>();
          try (JsonParser parser = Json.MAPPER.createParser(response.getContent())) {
            if (response.getCode() == 201 && parser.nextToken() == JsonToken.START_ARRAY) {
              while (parser.nextToken() == JsonToken.START_OBJECT) {
                rows.add(Row.read(parser.readValueAsTree()));
              }
            }
          }
          if (rows.size() != documents.size()) {
            int status = response.getCode();
            String fault = status == 202 ? "the write quorum was missed" : "not a row for each";
            throw new CouchException(
                status, fault, wire + " answered " + status + ": " + fault, null);
          }
          return rows;
        });
  }

  public DatabaseQueries queries() {
    return new DatabaseQueries(wire, patient);
  }

  private String uri(String path, Map<String, String> parameters) {
    URI uri = URI.of(patient.path() + path);
    uri.params(parameters);
    return uri.toString();
  }

  private interface Request<T> {
    T send() throws IOException;
  }

  /** Ektorp wraps what goes wrong while it reads an answer in exceptions of several kinds. */
  private <T> T call(Request<T> request) {
    try {
      return request.send();
    } catch (CouchException e) {
      throw e;
    } catch (IOException | DbAccessException e) {
      throw wire.failure(e);
    } catch (RuntimeException e) {
      throw e.getCause() instanceof IOException cause ? wire.failure(cause) : e;
    }
  }
}
