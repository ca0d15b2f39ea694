package io.amqprelay.relay.rejected;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.amqprelay.config.Config;
import io.amqprelay.message.command.ListenCommand;
import io.amqprelay.message.document.Alterations;
import io.amqprelay.message.document.BodyText;
import io.amqprelay.message.document.Conversion;
import io.amqprelay.message.document.Rejection;
import io.amqprelay.relay.couch.CouchClient;
import io.amqprelay.relay.couch.CouchException;
import io.amqprelay.relay.couch.Database;
import io.amqprelay.relay.periods.PeriodRegistry;
import io.amqprelay.relay.read.StoredMessage;
import io.amqprelay.relay.rejected.RetryOutcome.Kind;
import io.amqprelay.relay.server.ServerException;
import io.amqprelay.relay.write.DirectWrites;
import io.amqprelay.relay.write.SingleWrite;
import java.io.InputStream;
import java.nio.charset.Charset;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** An installation's rejected database. Thread-safe; its methods throw {@link CouchException}. */
public final class RejectedMessages {
  private final PeriodRegistry periods;
  private final Config config;
  private final Database db;
  private final Map<String, DirectWrites> writes = new ConcurrentHashMap<>();

  /**
   * Some rejected documents, in the order of their ids.
   *
   * @param next the {@code after} of the following page; null at the end
   */
  public record Page(List<JsonNode> documents, @Nullable String next) {}

  public RejectedMessages(CouchClient couch, PeriodRegistry periods, Config config) {
    this.periods = periods;
    this.config = config;
    db = couch.database(Rejection.databaseFor(config.settings().messageDb()));
  }

  public Page page(@Nullable String after, int limit) {
    List<JsonNode> found = new ArrayList<>();
    try {
      found.addAll(db.queries().documents(after == null ? null : after + "\0", limit + 1));
    } catch (CouchException e) {
      if (!e.isMissingDatabase()) {
        throw e;
      }
    }
    String next = found.size() > limit ? found.get(limit - 1).path("_id").asText() : null;
    return new Page(
        found.stream().limit(limit).filter(RejectedMessages::isRejection).toList(), next);
  }

  /** How many messages wait here. */
  public long count() {
    try {
      long all =
          db.queries()
              .query("_all_docs", Map.of("limit", "0"), null, row -> {})
              .path("total_rows")
              .asLong();
      List<JsonNode> designs = new ArrayList<>();
      db.queries().query("_design_docs", Map.of(), null, designs::add);
      return all - designs.size();
    } catch (CouchException e) {
      if (e.isMissingDatabase()) {
        return 0;
      }
      throw e;
    }
  }

  /** Null if there is no such rejected message. */
  public @Nullable JsonNode read(String id) {
    try {
      JsonNode document = id.isEmpty() || id.startsWith("_") ? null : db.read(id);
      return document != null && isRejection(document) ? document : null;
    } catch (CouchException e) {
      if (e.isMissingDatabase()) {
        return null;
      }
      throw e;
    }
  }

  /** The same, with the way to its body. */
  public @Nullable StoredMessage message(String id) {
    JsonNode document = read(id);
    return document == null ? null : new StoredMessage(document, db);
  }

  /** A copy of the document with the start of its body, if that was kept. */
  public JsonNode withBody(JsonNode document) {
    if (!document.path("_attachments").has("body")) {
      return document;
    }
    Charset charset = BodyText.charset(BodyText.contentType(document.path("properties")));
    ObjectNode preview =
        db.queries()
            .attachment(
                document.path("_id").asText(), "body", body -> BodyPreview.read(body, charset));
    return document.<ObjectNode>deepCopy().setAll(preview);
  }

  private static boolean isRejection(JsonNode document) {
    return document.has("reason")
        && (document.path("_attachments").has("body") || Alterations.read(document).bodyLeftOut());
  }

  /** Sets a message aside, and returns once CouchDB holds it. */
  public void add(Rejection rejection) {
    db.create();
    String refusal = SingleWrite.to(db, rejection.document());
    if (refusal != null) {
      throw new ServerException("CouchDB did not write to " + db.name() + ": " + refusal);
    }
  }

  /**
   * Stores a rejected message under its first {@code seq}, by the command that its listener has
   * now, and only then removes it from here. If it is refused again, the new reason is saved.
   */
  public RetryOutcome retry(JsonNode document) {
    String id = document.path("_id").asText();
    Rejection rejection =
        Rejection.read(
            document, name -> db.queries().attachment(id, name, InputStream::readAllBytes));
    if (rejection.isUndelivered()) {
      // Its saved reason says why the delivery failed, which still holds.
      return new RetryOutcome(
          id, Kind.REJECTED, "the event is stored already; replay it to deliver it again");
    }
    Optional<ListenCommand> command =
        config.listener(rejection.received().listener()).map(found -> found.spec().command());
    Conversion conversion = Conversion.of(rejection.received(), command.orElse(ListenCommand.NONE));
    String refusal = null;
    if (conversion instanceof Conversion.Refused refused) {
      refusal = refused.reason();
    } else if (conversion instanceof Conversion.Ready ready) {
      String target =
          command.map(now -> config.settings().database(now.db(), "db")).orElse(rejection.db());
      refusal = store(target, new DirectWrites.Item(ready.document(), rejection.received().seq()));
    }
    if (refusal != null) {
      return new RetryOutcome(id, Kind.REJECTED, saveReason(document, refusal));
    }
    discard(document);
    return conversion instanceof Conversion.Filtered filtered
        ? new RetryOutcome(id, Kind.FILTERED, "the listener's " + filtered.key() + " drops it")
        : new RetryOutcome(id, Kind.STORED, null);
  }

  /** Returns why it is not stored; null once one of the databases under that name holds it. */
  private @Nullable String store(String target, DirectWrites.Item item) {
    DirectWrites.Result result =
        writes
            .computeIfAbsent(
                target,
                name -> new DirectWrites(periods.of(name), config.settings().retention().get(name)))
            .store(List.of(item))
            .get(0);
    return switch (result.kind()) {
      case STORED, EXISTS -> null;
      case EXPIRED -> "it is older than the retention of " + target + " keeps";
      case REFUSED -> result.reason();
    };
  }

  /** Returns the reason, and with it why it is not saved, if CouchDB refuses that too. */
  private String saveReason(JsonNode document, String refusal) {
    String reason = Rejection.shorten(refusal);
    try {
      if (!reason.equals(document.path("reason").asText())) {
        db.write(document.<ObjectNode>deepCopy().put("reason", reason));
      }
      return reason;
    } catch (CouchException e) {
      if (e.status() / 100 != 4) {
        throw e;
      }
      return reason + " (this reason is not saved: " + e.reason() + ")";
    }
  }

  /** Removes a rejected message, also if a retry has changed its reason since it was read. */
  public void discard(JsonNode document) {
    for (JsonNode present = document; present != null; ) {
      try {
        db.delete(present);
        return;
      } catch (CouchException e) {
        if (!e.isConflict() && !e.isMissing()) {
          throw e;
        }
        present = read(document.path("_id").asText());
      }
    }
  }
}
