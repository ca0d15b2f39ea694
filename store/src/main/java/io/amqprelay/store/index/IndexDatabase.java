package io.amqprelay.store.index;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.google.common.collect.Lists;
import com.google.common.collect.Maps;
import io.amqprelay.client.couch.CouchException;
import io.amqprelay.client.couch.Database;
import io.amqprelay.message.json.ConfigException;
import io.amqprelay.message.json.Json;
import io.amqprelay.store.changes.ChangeFeed;
import java.io.InputStream;
import java.util.ArrayList;
import java.util.Base64;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * The database {@code <db>-index}, and the requests to it. Each write leaves the index right, so a
 * relay may die at any point, and two may write at once. Thread-safe.
 */
final class IndexDatabase {
  /** The last two kinds are an earlier version's. */
  private static final Pattern OWN_ID =
      Pattern.compile("head|(block|list)-[0-9a-f]{16}|segment-[0-9]{10}|_design/index-.*");

  private static final String CATALOG = "catalog";

  /** The head names its older blocks through lists of so many, so that it stays small. */
  private static final int LISTED = 500;

  private final Database messages;
  private final Database db;
  private final BlockCache cache;

  IndexDatabase(Database messages, BlockCache cache) {
    this.messages = messages;
    this.cache = cache;
    db = messages.withSuffix(DatabaseIndex.SUFFIX);
  }

  Database db() {
    return db;
  }

  static String newId(String kind) {
    return kind + "-" + HexFormat.of().toHexDigits(UUID.randomUUID().getLeastSignificantBits());
  }

  /** Null if there is no index. */
  @Nullable IndexHead head() {
    JsonNode head =
        CouchException.unlessNoDatabase(
            () -> requireNonNullElse(db.read(IndexHead.ID), Json.object()), Json.object());
    return head.has("source") ? IndexHead.read(head) : null;
  }

  /** The head with its attachments, for {@link #open}. */
  JsonNode wholeHead() {
    return existing(() -> db.readWithAttachments(IndexHead.ID));
  }

  IndexState open(JsonNode wholeHead, IndexSource source) {
    IndexCipher cipher = new IndexCipher(source.key());
    PackedBlock.Parts saved = partsUnder(cipher);
    Function<String, byte[]> attached =
        name ->
            cipher.decrypt(
                Base64.getDecoder()
                    .decode(wholeHead.path("_attachments").path(name).path("data").asText()));
    List<PackedBlock> blocks = new ArrayList<>();
    Map<List<String>, String> lists = new HashMap<>();
    for (JsonNode item : unpackList(attached.apply(CATALOG))) {
      if (item.isTextual()) {
        List<PackedBlock> listed =
            unpackList(saved.read(item.asText(), CATALOG))
                .valueStream()
                .map(it -> block(it, saved))
                .toList();
        blocks.addAll(listed);
        lists.put(idsOf(listed), item.asText());
      } else {
        blocks.add(block(item, saved));
      }
    }
    PackedBlock.Unsaved open =
        new PackedBlock.Unsaved(
            Maps.toMap(
                List.of(PackedBlock.KEYS, PackedBlock.ENVELOPES, PackedBlock.BODIES),
                attached::apply),
            BlockSummary.UNKNOWN);
    IndexHead head = IndexHead.read(wholeHead);
    return new IndexState(
        head,
        cipher,
        lists,
        new IndexContent(
            blocks,
            new PackedBlock(IndexHead.ID, 0, 0, 0, open).entries(),
            head.position(),
            head.built()));
  }

  private PackedBlock.Parts partsUnder(IndexCipher cipher) {
    return cache.over(
        (id, part) ->
            cipher.decrypt(
                existing(() -> db.queries().attachment(id, part, InputStream::readAllBytes))));
  }

  private static <T> T existing(Supplier<T> read) {
    try {
      return read.get();
    } catch (CouchException e) {
      throw e.isMissing() ? new IndexMismatchException("one of its documents is missing") : e;
    }
  }

  private static PackedBlock block(JsonNode item, PackedBlock.Parts parts) {
    return new PackedBlock(
        item.path(0).asText(),
        item.path(1).asLong(),
        item.path(2).asLong(),
        item.path(3).asInt(),
        parts);
  }

  private static ArrayNode describe(List<PackedBlock> blocks) {
    ArrayNode list = Json.array();
    blocks.forEach(
        it -> list.addArray().add(it.id()).add(it.least()).add(it.most()).add(it.size()));
    return list;
  }

  private static List<String> idsOf(List<PackedBlock> blocks) {
    return blocks.stream().map(PackedBlock::id).toList();
  }

  private static byte[] packList(ArrayNode list) {
    return BlockFormat.packRows(List.of(Json.bytes(list)));
  }

  private static JsonNode unpackList(byte[] packed) {
    return Json.read(BlockFormat.unpackRows(packed).get(0));
  }

  /** Starts an empty index. It has one shard, since it is written by one thread. */
  IndexState create() {
    db.createUnsharded(messages);
    checkOwn();
    IndexSource source = IndexSource.renew(messages);
    IndexHead head =
        new IndexHead(
            null, IndexHead.VERSION, source.mark(), 0, source.purges(), ChangeFeed.START, false, 0);
    return save(
        new IndexState(head, new IndexCipher(source.key()), Map.of(), IndexContent.EMPTY),
        source.purges());
  }

  /**
   * Writes the new blocks, and then the head. It meets a conflict if another writer has saved since
   * the state's head.
   */
  IndexState save(IndexState state, long purges) {
    // Someone who has lost the right to read the messages may still know the key.
    db.copyRightsFrom(messages);
    IndexContent content = state.content();
    PackedBlock.Parts saved = partsUnder(state.cipher());
    content.packed().stream()
        .filter(it -> !it.unsavedParts().isEmpty())
        .forEach(it -> write(Json.object().put("_id", it.id()), it.unsavedParts(), state.cipher()));
    ArrayNode catalog = Json.array();
    Map<List<String>, String> lists = new HashMap<>();
    for (List<PackedBlock> blocks : Lists.partition(content.packed(), LISTED)) {
      if (blocks.size() < LISTED) {
        catalog.addAll(describe(blocks));
      } else {
        String known = state.lists().get(idsOf(blocks));
        String id = requireNonNullElse(known, newId("list"));
        if (known == null) {
          write(
              Json.object().put("_id", id),
              Map.of(CATALOG, packList(describe(blocks))),
              state.cipher());
        }
        lists.put(idsOf(blocks), id);
        catalog.add(id);
      }
    }
    IndexHead old = state.head();
    ObjectNode head =
        new IndexHead(
                old.revision(),
                old.version(),
                old.source(),
                old.saves() + 1,
                purges,
                content.position(),
                content.built(),
                content.packed().size())
            .toJson();
    Map<String, byte[]> parts = new HashMap<>(BlockFormat.pack(content.open()));
    parts.put(CATALOG, packList(catalog));
    IndexSource.countSave(messages, old);
    write(head, parts, state.cipher());
    return new IndexState(
        IndexHead.read(head),
        state.cipher(),
        lists,
        new IndexContent(
            content.packed().stream().map(it -> it.savedIn(saved)).toList(),
            content.open(),
            content.position(),
            content.built()));
  }

  private void write(ObjectNode document, Map<String, byte[]> attachments, IndexCipher cipher) {
    attachments.forEach(
        (name, bytes) ->
            document
                .withObjectProperty("_attachments")
                .putObject(name)
                .put("data", cipher.encrypt(bytes)));
    db.write(document);
  }

  /** The revisions of all its documents, by id. */
  Map<String, String> listing() {
    Map<String, String> revisions = new HashMap<>();
    db.queries()
        .query(
            "_all_docs",
            Map.of(),
            null,
            row -> revisions.put(row.path("id").asText(), row.at("/value/rev").asText()));
    return revisions;
  }

  /**
   * Deletes those of the listed documents that a saved state does not need, and the heads that lost
   * a conflict.
   */
  void deleteUnused(Map<String, String> listing, IndexState saved) {
    Set<String> needed = saved.documentIds();
    listing.forEach(
        (id, revision) -> {
          if (!needed.contains(id) && OWN_ID.matcher(id).matches()) {
            db.delete(Json.object().put("_id", id).put("_rev", revision));
          }
        });
    db.resolveIfConflicted(IndexHead.ID, (winner, loser) -> winner);
  }

  /** Throws a {@link ConfigException} if the database holds anything else. */
  void drop() {
    if (db.exists()) {
      checkOwn();
      db.drop();
    }
  }

  private void checkOwn() {
    List<String> foreign = new ArrayList<>();
    db.queries()
        .queryWhile(
            "_all_docs",
            Map.of(),
            null,
            row -> {
              if (!OWN_ID.matcher(row.path("id").asText()).matches()) {
                foreign.add(row.path("id").asText());
              }
              return foreign.isEmpty();
            });
    if (!foreign.isEmpty()) {
      throw new ConfigException(
          "%s holds other documents, such as %s, so it is left alone; move them, and delete it"
              .formatted(db.name(), foreign.get(0)));
    }
  }
}
