package io.amqprelay.relay.transfer;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.io.JsonEOFException;
import io.amqprelay.message.json.ConfigException;
import io.amqprelay.relay.write.DirectWrites;
import java.io.CharConversionException;
import java.io.IOException;
import java.io.InputStream;
import java.io.PushbackInputStream;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.function.Function;

/**
 * Stores the lines of an export under their own ids and {@code seq}s, so a second run stores
 * nothing. A bad line does not keep the others from being stored. Not thread-safe.
 */
public final class MessageImport {
  private static final int BATCH_DOCUMENTS = 1_000;
  private static final int BATCH_BYTES = 4 << 20;

  /** With so many bad lines it is the wrong file, or the database takes none. */
  private static final int MOST_BAD_LINES = 100;

  private final Function<List<DirectWrites.Item>, List<DirectWrites.Result>> store;
  private final Observer observer;
  private final List<DirectWrites.Item> batch = new ArrayList<>();
  private final List<Long> lineNumbers = new ArrayList<>();
  private long batchBytes;
  private int badLines;

  /** Hears once of each line that is not blank. A line that cannot be read is {@code REFUSED}. */
  public interface Observer {
    void done(long line, DirectWrites.Result result);
  }

  public MessageImport(
      Function<List<DirectWrites.Item>, List<DirectWrites.Result>> store, Observer observer) {
    this.store = store;
    this.observer = observer;
  }

  /** Returns whether it read to the end, and did not give up for too many bad lines. */
  public boolean run(InputStream file) throws IOException {
    // An attachment is in memory twice while it is decoded.
    long longestLine = Math.min(Runtime.getRuntime().maxMemory() / 3, 1 << 30);
    LineInput lines = new LineInput(checkedForUtf8(file), longestLine);
    while (lines.nextLine()) {
      if (badLines >= MOST_BAD_LINES) {
        storeBatch();
        return false;
      }
      try {
        DirectWrites.Item item = ExportedLine.read(lines);
        if (item != null) {
          add(item, lines.number());
        }
      } catch (ConfigException e) {
        refuse(lines.number(), String.valueOf(e.getMessage()));
      } catch (JsonEOFException e) {
        refuse(lines.number(), "it is cut short");
      } catch (JsonProcessingException | CharConversionException e) {
        // Jackson's own words would quote the message.
        refuse(lines.number(), "it is not valid JSON in UTF-8, or repeats a key");
      } catch (LineInput.LongLineException e) {
        refuse(
            lines.number(),
            "it has over %d MiB; give Java a heap of three times the line (-Xmx in JAVA_OPTS)"
                .formatted(longestLine >> 20));
      }
      if (batch.size() == BATCH_DOCUMENTS || batchBytes >= BATCH_BYTES) {
        storeBatch();
      }
    }
    storeBatch();
    return true;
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

  private void add(DirectWrites.Item item, long line) {
    batch.add(item);
    lineNumbers.add(line);
    batchBytes += item.document().encodedSize();
  }

  private void storeBatch() {
    List<DirectWrites.Result> results =
        batch.isEmpty() ? List.of() : store.apply(List.copyOf(batch));
    for (int i = 0; i < results.size(); i++) {
      DirectWrites.Result result = results.get(i);
      if (result.kind() == DirectWrites.Result.Kind.REFUSED) {
        refuse(lineNumbers.get(i), "it was refused: " + result.reason());
      } else {
        observer.done(lineNumbers.get(i), result);
      }
    }
    batch.clear();
    lineNumbers.clear();
    batchBytes = 0;
  }

  private void refuse(long line, String reason) {
    badLines++;
    observer.done(line, new DirectWrites.Result(DirectWrites.Result.Kind.REFUSED, reason));
  }
}
