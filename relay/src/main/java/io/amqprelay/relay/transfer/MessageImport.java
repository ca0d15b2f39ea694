package io.amqprelay.relay.transfer;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.exc.StreamConstraintsException;
import com.fasterxml.jackson.core.io.JsonEOFException;
import io.amqprelay.message.json.ConfigException;
import io.amqprelay.message.json.Json;
import io.amqprelay.message.select.DocumentContent;
import io.amqprelay.message.select.MessageContent;
import io.amqprelay.store.AppendOutcome;
import io.amqprelay.store.DeadLetterStates;
import io.amqprelay.store.NewMessage;
import io.amqprelay.store.StateChange;
import java.io.CharConversionException;
import java.io.IOException;
import java.io.InputStream;
import java.io.PushbackInputStream;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;

/**
 * Stores the documents of an export under their own ids and {@code seq}s, so a second run stores
 * nothing. A bad line does not keep the others from being stored. Not thread-safe.
 */
public final class MessageImport {
  private static final int BATCH_DOCUMENTS = 1_000;
  private static final int BATCH_BYTES = 4 << 20;

  /** With so many bad lines it is the wrong file, or the database takes none. */
  private static final int MOST_BAD_LINES = 100;

  private final Function<List<NewMessage>, List<AppendOutcome>> store;
  private final Observer observer;
  private final DeadLetterStates states;
  private final List<ExportedDocument.Item> batch = new ArrayList<>();
  private final List<Long> lineNumbers = new ArrayList<>();
  private long batchBytes;
  private int badLines;
  private long withLongFeedNames;

  /** Hears once of each document, by its first line. One that cannot be read is {@code REFUSED}. */
  public interface Observer {
    void done(long line, AppendOutcome result);
  }

  public MessageImport(
      Function<List<NewMessage>, List<AppendOutcome>> store,
      DeadLetterStates states,
      Observer observer) {
    this.states = states;
    this.store = store;
    this.observer = observer;
  }

  /** Returns whether it read to the end, and did not give up for too many bad lines. */
  public boolean run(InputStream file) throws IOException {
    // An attachment is in memory twice while it is decoded.
    long longestLine = Math.min(Runtime.getRuntime().maxMemory() / 3, 1 << 30);
    DocumentInput lines = new DocumentInput(checkedForUtf8(file), longestLine);
    while (lines.next()) {
      if (badLines >= MOST_BAD_LINES) {
        storeBatch();
        return false;
      }
      try {
        ExportedDocument.Item item = ExportedDocument.read(lines);
        if (item != null) {
          add(item, lines.line());
        }
      } catch (ConfigException e) {
        refuse(lines.line(), String.valueOf(e.getMessage()));
      } catch (StreamConstraintsException e) {
        refuse(
            lines.line(),
            "it has over %d MiB beside its attachments, or is nested too deeply"
                .formatted(ExportedDocument.DOCUMENT_BYTES >> 20));
      } catch (JsonEOFException e) {
        refuse(lines.line(), "it is cut short");
      } catch (JsonProcessingException | CharConversionException e) {
        // Jackson's own words would quote the message.
        refuse(lines.line(), "it is not valid JSON in UTF-8, or repeats a key");
      } catch (DocumentInput.TooLongException e) {
        refuse(
            lines.line(),
            "it has over %d MiB; give Java a heap of three times the line (-Xmx in JAVA_OPTS)"
                .formatted(longestLine >> 20));
      }
      if (batch.size() == BATCH_DOCUMENTS || batchBytes >= BATCH_BYTES) {
        storeBatch();
      }
    }
    storeBatch();
    if (lines.isInArray()) {
      refuse(lines.line(), "the array is cut short");
    }
    return true;
  }

  /** How many of the messages that are stored have a feed whose name no query may give. */
  public long withLongFeedNames() {
    return withLongFeedNames;
  }

  private static InputStream checkedForUtf8(InputStream file) throws IOException {
    PushbackInputStream in = new PushbackInputStream(file, 2);
    byte[] start = in.readNBytes(2);
    in.unread(start);
    return switch (HexFormat.of().formatHex(start)) {
      case "1f8b" ->
          throw new ConfigException("the file is gzip; use: gunzip < FILE | amqp-relay import -");
      case "fffe", "feff", "7b00", "007b" ->
          throw new ConfigException("the file is UTF-16; convert it to UTF-8");
      default -> in;
    };
  }

  private void add(ExportedDocument.Item item, long line) {
    batch.add(item);
    lineNumbers.add(line);
    batchBytes += item.message().document().encodedSize();
  }

  private void storeBatch() {
    List<AppendOutcome> results =
        batch.isEmpty()
            ? List.of()
            : store.apply(batch.stream().map(ExportedDocument.Item::message).toList());
    restoreStates(results);
    for (int i = 0; i < results.size(); i++) {
      AppendOutcome result = results.get(i);
      if (result.kind() == AppendOutcome.Kind.REFUSED
          || result.kind() == AppendOutcome.Kind.FAILED) {
        refuse(lineNumbers.get(i), "it was refused: " + result.reason());
      } else {
        withLongFeedNames += result.isStored() && batch.get(i).hasLongFeedName() ? 1 : 0;
        observer.done(lineNumbers.get(i), result);
      }
    }
    batch.clear();
    lineNumbers.clear();
    batchBytes = 0;
  }

  /** A message that has a state here keeps it, since that may be the later one. */
  private void restoreStates(List<AppendOutcome> results) {
    Map<StateChange, List<MessageContent>> byChange = new LinkedHashMap<>();
    for (int i = 0; i < results.size(); i++) {
      ExportedDocument.Item item = batch.get(i);
      if (item.state() != null && results.get(i).isStored()) {
        byChange
            .computeIfAbsent(item.state(), unused -> new ArrayList<>())
            .add(
                new DocumentContent(
                    Json.object().put("_id", item.message().id()).put("seq", item.message().seq()),
                    () -> null));
      }
    }
    byChange.forEach(
        (change, messages) -> states.change(messages, it -> states.lastChange(it) == null, change));
  }

  private void refuse(long line, String reason) {
    badLines++;
    observer.done(line, new AppendOutcome(AppendOutcome.Kind.REFUSED, reason));
  }
}
