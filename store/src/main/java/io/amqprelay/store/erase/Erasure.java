package io.amqprelay.store.erase;

import com.google.common.collect.Lists;
import io.amqprelay.client.concurrent.RelayClock;
import io.amqprelay.client.connect.ServerException;
import io.amqprelay.client.couch.AdminRequests;
import io.amqprelay.client.couch.CouchClient;
import io.amqprelay.client.couch.Database;
import io.amqprelay.message.select.Selection;
import io.amqprelay.store.Cursor;
import io.amqprelay.store.ErasureReport;
import io.amqprelay.store.ErasureRequest;
import io.amqprelay.store.StoredMessage;
import io.amqprelay.store.index.DatabaseIndex;
import io.amqprelay.store.index.IndexErasure;
import io.amqprelay.store.index.IndexRegistry;
import io.amqprelay.store.periods.PeriodDatabases;
import io.amqprelay.store.states.StateLog;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.BiFunction;
import java.util.stream.Stream;

/**
 * Erases a selection from the databases under one name, and from the rejected database. It keeps no
 * list of what it has found, so it can be run again after a crash, with any selection, to finish
 * the files. Not thread-safe.
 */
public final class Erasure {
  /** How often the files are rewritten while views keep purged rows. */
  private static final int REWRITES = 3;

  private final AdminRequests admin;
  private final PeriodDatabases periods;
  private final IndexRegistry indexes;
  private final StateLog states;
  private final ErasureRequest request;
  private final Database rejected;
  private final RelayClock clock;

  /** Touches no server. */
  public Erasure(
      CouchClient couch,
      PeriodDatabases periods,
      IndexRegistry indexes,
      StateLog states,
      ErasureRequest request) {
    this.states = states;
    this.periods = periods;
    this.indexes = indexes;
    this.request = request;
    admin = couch.adminRequests();
    clock = periods.clock();
    rejected = couch.database(request.rejected().database());
  }

  public List<ErasureReport> run() {
    if (request.dryRun()) {
      return inEachDatabase(this::preview);
    }
    NodeChecks.require(admin);
    try {
      request.rejected().discardOutside();
      List<ErasureReport> reports = inEachDatabase(this::erase);
      finishStates();
      return reports;
    } catch (ServerException e) {
      throw new ServerException(e.getMessage() + "; the erasure is not finished: run it again", e);
    }
  }

  private void finishStates() {
    if (states.isOwn()) {
      Optional.ofNullable(request.selection().search().value()).ifPresent(states::eraseText);
      request.step().accept("compacting " + states.database().name());
      new DerivedFiles(states.database(), admin, clock).compact();
    }
  }

  /**
   * The rejected database is first, since a retry moves messages from there to the others. The
   * periods go from the newest, so that a run that stops has not purged a message before the
   * tombstone of its repeat.
   */
  private List<ErasureReport> inEachDatabase(
      BiFunction<Database, ErasureScan.Rule, ErasureReport> work) {
    List<ErasureReport> reports = new ArrayList<>();
    ErasureScan.Rule ofRejected = new ErasureScan.Rule(request.rejected()::judge, id -> true);
    reports.addAll(
        rejected.unlessDeleted(
            () -> List.of(work.apply(rejected.onQueryConnections(), ofRejected)), List.of()));
    List<Database> databases =
        Stream.concat(
                Stream.of(periods.plain()),
                periods.withUnlisted().periods().stream().map(periods::database))
            .map(Database::onQueryConnections)
            .toList();
    Selection selection = request.selection();
    Set<String> copies =
        request.tombstones() ? Set.of() : new DeletedCopies(databases, selection).ids();
    ErasureScan.Rule rule =
        new ErasureScan.Rule(
            message -> StoredMessage.judge(selection, message),
            id -> request.tombstones() || copies.contains(id));
    int first = reports.size();
    for (Database db : Lists.reverse(databases)) {
      reports.addAll(first, db.unlessDeleted(() -> List.of(work.apply(db, rule)), List.of()));
    }
    return reports;
  }

  private ErasureReport preview(Database db, ErasureScan.Rule rule) {
    FindingCounts counts = new FindingCounts(request.read());
    new ErasureScan(db, admin, "/" + AdminRequests.escape(db.name()), rule)
        .run(findings -> counts.add(findings, true));
    return counts.report(db.name(), db.read(Purges.UNFINISHED) != null, List.of());
  }

  private ErasureReport erase(Database db, ErasureScan.Rule rule) {
    FindingCounts counts = new FindingCounts(request.read());
    List<ShardCopy> copies = ShardCopy.allOf(db.name(), admin);
    DatabaseIndex index = indexes.of(db);
    IndexErasure inIndex = new IndexErasure(index);
    Purges purges = new Purges(db, admin, copies, inIndex);
    boolean wasUnfinished = purges.areUnfinished();
    ViewCopies viewCopies =
        new ViewCopies(
            db,
            purges,
            () -> {
              request.step().accept("purging each copy of the views of " + db.name());
              new FileRewrite(
                      db.name(), admin, copies, purges, new ViewFiles(db, admin, copies), clock)
                  .settleViews();
            });
    // Each copy is read, since one may have a document that the others have yet to get.
    Set<String> shardsRead = new HashSet<>();
    for (ShardCopy copy : copies) {
      boolean isFirstCopy = shardsRead.add(copy.name());
      new ErasureScan(db, admin, copy.path(), rule)
          .run(
              findings -> {
                if (findings.stream()
                    .anyMatch(
                        it ->
                            !it.revisions().isEmpty() || it.kind() == ErasureScan.Kind.REPLACED)) {
                  purges.begin();
                  // Before the messages, which alone say whose the states are.
                  states.erase(
                      findings.stream()
                          .filter(it -> it.seq() != 0)
                          .map(it -> new Cursor(it.seq(), it.id()))
                          .toList());
                  purges.purge(findings);
                  if (ShardCopy.areReplicated(copies)) {
                    viewCopies.notePurged(findings);
                  }
                }
                counts.add(findings, isFirstCopy);
              });
    }
    viewCopies.purgeAgain();
    ViewFiles views = new ViewFiles(db, admin, copies);
    // An earlier erasure may have left rows in a view.
    if (!purges.areUnfinished() && views.purgedRows(false).isEmpty()) {
      return counts.report(db.name(), false, List.of());
    }
    rewrite(db, copies, purges, views);
    if (inIndex.finish()) {
      request.step().accept("compacting " + index.database().name());
      new DerivedFiles(index.database(), admin, clock).compact();
    }
    // A node that left meanwhile is missing from the lists of running compactions.
    NodeChecks.require(admin);
    purges.finish();
    return counts.report(db.name(), wasUnfinished, views.searchDesigns());
  }

  /**
   * A view whose compaction starts between a purge and the view's update keeps the purged rows, and
   * CouchDB starts compactions by itself. So the views are read, and such rows are purged again.
   */
  private void rewrite(Database db, List<ShardCopy> copies, Purges purges, ViewFiles views) {
    for (int round = 1; ; round++) {
      purges.begin();
      new FileRewrite(db.name(), admin, copies, purges, views, clock).run(request.step());
      request.step().accept("checking the views of " + db.name());
      Set<String> left = views.purgedRows(true);
      if (left.isEmpty()) {
        return;
      } else if (round == REWRITES) {
        throw new ServerException(
            "the views of " + db.name() + " still have rows of purged documents");
      }
      purges.begin();
      purges.purgeFromViews(left);
    }
  }
}
