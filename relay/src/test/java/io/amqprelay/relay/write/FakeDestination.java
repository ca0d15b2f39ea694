package io.amqprelay.relay.write;

import com.fasterxml.jackson.databind.JsonNode;
import io.amqprelay.client.connect.ServerException;
import io.amqprelay.client.couch.CouchException;
import io.amqprelay.message.json.Json;
import io.amqprelay.store.AppendOutcome;
import io.amqprelay.store.Appender;
import io.amqprelay.store.NewMessage;
import io.amqprelay.store.append.BatchSplitter;
import io.amqprelay.store.append.BulkAnswer;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Function;

/** A database in memory, which answers as a test tells it to. */
final class FakeDestination implements Appender {
  final Set<String> stored = ConcurrentHashMap.newKeySet();
  final List<List<String>> requests = new CopyOnWriteArrayList<>();

  /** The error of a document's row, by its id. */
  final Map<String, String> rowErrors = new ConcurrentHashMap<>();

  /** The status of a request, by its ids. A probe has none. */
  volatile Function<List<String>, Integer> status = ids -> 201;

  volatile long maxBatchBytes = 8 << 20;
  volatile int prepared;
  volatile long oldest = Long.MIN_VALUE;

  @Override
  public String name() {
    return "db";
  }

  @Override
  public synchronized void prepare() {
    prepared++;
  }

  @Override
  public List<AppendOutcome> append(List<NewMessage> messages) {
    return messages.get(0).seq() < oldest
        ? Collections.nCopies(messages.size(), new AppendOutcome(AppendOutcome.Kind.EXPIRED, ""))
        : BatchSplitter.write(messages, this::write);
  }

  @Override
  public long newSeq() {
    return oldest;
  }

  private BulkAnswer write(List<NewMessage> batch) {
    var ids = batch.stream().map(NewMessage::id).toList();
    requests.add(ids);
    int code = status.apply(ids);
    if (code == 201 || code == 202) {
      return new BulkAnswer.Rows(code, ids.stream().map(this::row).toList());
    }
    var error = new CouchException(code, "why", "answered " + code, null);
    return new BulkAnswer.Failure(error, 100, status.apply(List.of()) == 201);
  }

  private JsonNode row(String id) {
    var row = Json.object().put("id", id);
    if (rowErrors.containsKey(id)) {
      return row.put("error", rowErrors.get(id)).put("reason", "why");
    }
    return stored.add(id) ? row.put("rev", "1-x") : row.put("error", "conflict");
  }

  @Override
  public void probe() {
    int code = status.apply(List.of());
    if (code != 201) {
      throw new ServerException("answered " + code);
    }
  }

  @Override
  public long maxBatchBytes() {
    return maxBatchBytes;
  }

  @Override
  public boolean deniesAccess() {
    return false;
  }
}
