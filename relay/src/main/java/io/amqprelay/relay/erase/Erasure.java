package io.amqprelay.relay.erase;

import static io.amqprelay.client.couch.AdminRequests.escape;

import com.fasterxml.jackson.databind.JsonNode;
import io.amqprelay.client.connect.ServerException;
import io.amqprelay.client.couch.AdminRequests;
import io.amqprelay.client.couch.CouchException;
import io.amqprelay.client.couch.Database;
import io.amqprelay.config.Config;
import io.amqprelay.message.document.Alterations;
import io.amqprelay.message.document.Rejection;
import io.amqprelay.message.protobuf.DescriptorSet;
import io.amqprelay.message.where.Verdict;
import io.amqprelay.relay.Installation;
import io.amqprelay.relay.erase.ErasureScan.Finding;
import io.amqprelay.relay.erase.ErasureScan.Rule;
import io.amqprelay.relay.index.Indexer;
import io.amqprelay.relay.read.Feeds;
import io.amqprelay.relay.read.Selection;
import io.amqprelay.relay.rejected.RejectedMessages;
import io.amqprelay.relay.retention.MessageDatabases;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.LongConsumer;
import java.util.stream.Collectors;

/**
 * Erases a selection from the databases under one name, and from the rejected database. It keeps no
 * list of what it has found, so it can be run again after a crash, with any selection, to finish
 * the files. Not thread-safe.
 */
public final class Erasure {
  private final AdminRequests admin;
  private final Config config;
  private final Database rejected;
  private final MessageDatabases databases;
  private final RejectedMessages rejectedMessages;
  private final DescriptorSet.Source descriptors;
  private final Request request;
  private final Progress progress;

  /**
   * What is to be erased.
   *
   * @param db the name that the message databases are under
   * @param tombstones whether their tombstones go too; those of the rejected database always do
   */
  public record Request(String db, Selection selection, boolean tombstones) {}

  /**
   * Where an erasure tells how far it is.
   *
   * @param read gets the number of further documents that it has read
   * @param step gets what it starts to wait for, in words that name no message
   */
  public record Progress(LongConsumer read, Consumer<String> step) {}

  /** Touches no server. */
  public Erasure(Installation installation, Config config, Request request, Progress progress) {
    this.config = config;
    this.request = request;
    this.progress = progress;
    rejectedMessages = installation.rejected(config);
    descriptors = installation.descriptors();
    admin = installation.couch().adminRequests();
    rejected = installation.couch().database(Rejection.databaseFor(config.settings().messageDb()));
    databases = installation.databases(config, request.db());
  }

  /** What {@link #run} would erase. It changes nothing, and needs only a member's rights. */
  public List<ErasureReport> preview() {
    return inEachDatabase(
        db -> {
          ErasureReport report = new ErasureReport(db.name());
          new ErasureScan(db, admin, "/" + escape(db.name()), rule(db))
              .run(findings -> note(report, findings, true));
          report.unfinished = db.read(Purges.UNFINISHED) != null;
          return report;
        });
  }

  public List<ErasureReport> run() {
    NodeChecks.require(admin);
    try {
      discardUnredactedBodies();
      return inEachDatabase(this::erase);
    } catch (ServerException e) {
      throw new ServerException(e.getMessage() + "; the erasure is not finished: run it again", e);
    }
  }

  /** The rejected database is first, since a retry moves messages from there to the others. */
  private List<ErasureReport> inEachDatabase(Function<Database, ErasureReport> work) {
    List<ErasureReport> reports = new ArrayList<>();
    Consumer<Database> visit =
        db -> {
          try {
            reports.add(work.apply(db.onQueryConnections()));
          } catch (CouchException e) {
            // There may be no rejected database, and a period may expire meanwhile.
            if (!e.isMissing() || db.exists()) {
              throw e;
            }
          }
        };
    visit.accept(rejected);
    databases.all().forEach(visit);
    return reports;
  }

  private Rule rule(Database db) {
    Selection selection = request.selection();
    boolean readsBody = selection.conditions().readBody();
    boolean isRejected = db.name().equals(rejected.name());
    Function<JsonNode, Verdict> judge =
        isRejected
            ? rejectedSelection(db)::judge
            : document -> Feeds.judge(selection, document, db);
    return new Rule(judge, readsBody, isRejected || request.tombstones());
  }

  private RejectedSelection rejectedSelection(Database db) {
    return new RejectedSelection(request.selection(), request.db(), db, config, descriptors);
  }

  /** Before their documents, which alone say whose they are. */
  private void discardUnredactedBodies() {
    rejectedMessages.discardUnredactedBodies(
        rejectedMessages
            .all(null)
            .filter(document -> Alterations.read(document).bodyInBroker())
            .filter(document -> rejectedSelection(rejected).judge(document).matches())
            .map(document -> document.path("_id").asText())
            .collect(Collectors.toSet()));
  }

  private ErasureReport erase(Database db) {
    ErasureReport report = new ErasureReport(db.name());
    List<ShardCopy> copies = ShardCopy.allOf(db.name(), admin);
    Purges purges = new Purges(db, admin, copies);
    report.unfinished = purges.areUnfinished();
    // Each copy is read, since one may have a document that the others have yet to get.
    List<String> shardsRead = new ArrayList<>();
    for (ShardCopy copy : copies) {
      boolean isFirstCopy = !shardsRead.contains(copy.name());
      shardsRead.add(copy.name());
      new ErasureScan(db, admin, copy.path(), rule(db))
          .run(
              findings -> {
                if (findings.stream().anyMatch(it -> !it.revisions().isEmpty())) {
                  purges.begin();
                  purges.purge(findings);
                }
                note(report, findings, isFirstCopy);
              });
    }
    if (purges.areUnfinished()) {
      purges.begin();
      Indexer.dropIndexIfAny(db);
      ViewFiles views = new ViewFiles(db.name(), admin, copies);
      report.searchDesigns = views.searchDesigns();
      new FileRewrite(db.name(), admin, copies, purges, views).run(progress.step());
      // A node that left meanwhile is missing from the lists of running compactions.
      NodeChecks.require(admin);
      purges.finish();
    }
    return report;
  }

  /** What stays in a database is in each copy, and is counted only in the first. */
  private void note(ErasureReport report, List<Finding> findings, boolean isFirstCopy) {
    findings.stream().filter(it -> isFirstCopy || !it.revisions().isEmpty()).forEach(report::add);
    progress.read().accept(findings.size());
  }
}
