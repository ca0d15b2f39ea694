package io.amqprelay.store.open;

import io.amqprelay.config.RelaySettings;
import io.amqprelay.message.select.Selection;
import io.amqprelay.store.Appender;
import io.amqprelay.store.CountQuery;
import io.amqprelay.store.Cursor;
import io.amqprelay.store.DeadLetterStates;
import io.amqprelay.store.DiskUse;
import io.amqprelay.store.ErasureReport;
import io.amqprelay.store.ErasureRequest;
import io.amqprelay.store.FeedList;
import io.amqprelay.store.FieldList;
import io.amqprelay.store.MessageCount;
import io.amqprelay.store.MessageFollower;
import io.amqprelay.store.MessagePage;
import io.amqprelay.store.MessageStore;
import io.amqprelay.store.PageQuery;
import io.amqprelay.store.StoredMessage;
import io.amqprelay.store.append.PeriodAppender;
import io.amqprelay.store.erase.Erasure;
import io.amqprelay.store.follow.StoreFollower;
import io.amqprelay.store.periods.PeriodDatabases;
import io.amqprelay.store.read.StoreReader;
import io.amqprelay.store.retention.DiskSurvey;
import io.amqprelay.store.view.FeedView;
import java.util.List;
import java.util.function.LongConsumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** A store in CouchDB: a plain database, any periods, and an index for each. */
final class CouchMessageStore implements MessageStore {
  private final MessageStores shared;
  private final PeriodDatabases periods;
  private final Supplier<RelaySettings> settings;
  private final StoreReader reader;

  CouchMessageStore(
      MessageStores shared, PeriodDatabases periods, Supplier<RelaySettings> settings) {
    this.shared = shared;
    this.periods = periods;
    this.settings = settings;
    reader = new StoreReader(periods, shared.indexes, settings);
  }

  @Override
  public String name() {
    return periods.name();
  }

  @Override
  public boolean exists() {
    return FeedView.exists(periods.plain());
  }

  @Override
  public Appender appender(Appender.Observer observer) {
    shared.written.add(name());
    return new PeriodAppender(
        periods,
        () -> settings.get().retention().get(name()),
        FeedView::ensure,
        (documents, rows, latency) -> {
          shared.backlog.wrote(documents.size());
          shared.indexes.written().add(documents, rows);
          observer.wrote(documents.size(), latency);
        });
  }

  @Override
  public @Nullable StoredMessage get(String id) {
    return reader.get(id);
  }

  @Override
  public MessagePage page(PageQuery query) {
    return reader.page(query);
  }

  @Override
  public MessageCount count(CountQuery query, LongConsumer read) {
    return reader.count(query, read);
  }

  @Override
  public FieldList fields(Selection selection, int values, LongConsumer read) {
    return reader.fields(selection, values, read);
  }

  @Override
  public FeedList feeds(String prefix, @Nullable Cursor after, int limit) {
    return reader.feeds(prefix, after, limit);
  }

  @Override
  public MessageFollower follow(Selection selection, @Nullable String position) {
    return new StoreFollower(periods, reader::list, selection, position);
  }

  @Override
  public DeadLetterStates states() {
    return shared.statesOf(name());
  }

  @Override
  public List<ErasureReport> erase(ErasureRequest request) {
    return new Erasure(shared.couch, periods, shared.indexes, shared.statesOf(name()), request)
        .run();
  }

  @Override
  public DiskUse diskUse() {
    return new DiskSurvey(periods, reader).read();
  }
}
