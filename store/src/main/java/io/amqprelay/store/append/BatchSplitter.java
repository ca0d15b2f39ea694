package io.amqprelay.store.append;

import io.amqprelay.store.AppendOutcome;
import io.amqprelay.store.NewMessage;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Sends a batch. One document can fail its whole request, so such a request is halved until the
 * document stands alone. Used once.
 */
public final class BatchSplitter {
  /**
   * If more documents than this fail, the fault is taken for the server's, and the rest are not
   * sent.
   */
  private static final int MAX_FAILED = 8;

  private final Function<List<NewMessage>, BulkAnswer> request;
  private final List<AppendOutcome> outcomes = new ArrayList<>();
  private @Nullable String stopped;
  private int failed;

  private BatchSplitter(Function<List<NewMessage>, BulkAnswer> request) {
    this.request = request;
  }

  /** Returns an outcome for each message, in their order. */
  public static List<AppendOutcome> write(
      List<NewMessage> batch, Function<List<NewMessage>, BulkAnswer> request) {
    BatchSplitter splitter = new BatchSplitter(request);
    if (!batch.isEmpty()) {
      splitter.send(batch, false);
    }
    return splitter.outcomes;
  }

  private void send(List<NewMessage> part, boolean mayBeWritten) {
    if (stopped != null) {
      outcomes.addAll(
          Collections.nCopies(
              part.size(),
              new AppendOutcome(AppendOutcome.Kind.UNCONFIRMED, stopped, mayBeWritten)));
      return;
    }
    BulkAnswer answer = request.apply(part);
    List<AppendOutcome> rows =
        RowClassifier.classify(part.stream().map(NewMessage::id).toList(), answer);
    if (part.size() > 1 && RowClassifier.blamesDocuments(answer)) {
      boolean unknown = mayBeWritten || rows.get(0).mayBeWritten();
      send(part.subList(0, part.size() / 2), unknown);
      send(part.subList(part.size() / 2, part.size()), unknown);
      return;
    }
    for (AppendOutcome row : rows) {
      outcomes.add(new AppendOutcome(row.kind(), row.reason(), mayBeWritten || row.mayBeWritten()));
      if (row.kind() == AppendOutcome.Kind.UNCONFIRMED
          || (row.kind() == AppendOutcome.Kind.FAILED && ++failed > MAX_FAILED)) {
        stopped = row.reason();
      }
    }
  }
}
