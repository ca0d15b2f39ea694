package io.amqprelay.commands.cli;

import static java.util.Objects.requireNonNullElse;

import io.amqprelay.client.concurrent.DaemonThreads;
import io.amqprelay.client.concurrent.Sleeper;
import java.io.IOException;
import java.time.Duration;
import java.util.Locale;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/**
 * Counts a long command's messages. If the standard error is a terminal, one line there shows the
 * count and the rate, and is erased on closing. Thread-safe.
 */
final class TerminalProgress implements AutoCloseable {
  private static final Duration REDRAW = Duration.ofMillis(500);
  private static final String ERASE_LINE = "\r\u001b[K";

  private final String verb;
  private final AtomicLong count = new AtomicLong();
  private final long startNanos = System.nanoTime();
  private volatile @Nullable String detail;
  private boolean shown;
  private boolean closed;

  /** The verb is what happens to the messages, such as "exported". */
  TerminalProgress(String verb) {
    this.verb = verb;
    DaemonThreads.start("progress", this::drawUntilClosed);
  }

  void add(long messages) {
    count.addAndGet(messages);
  }

  /** Shown in place of the rate. */
  void setDetail(String text) {
    detail = text;
  }

  long count() {
    return count.get();
  }

  /** Such as "exported 1,200 messages". */
  String summary() {
    return verb + " " + messages(count());
  }

  static String messages(long count) {
    return String.format(Locale.ROOT, "%,d message%s", count, count == 1 ? "" : "s");
  }

  /** Prints a line that stays, above the progress. */
  synchronized void note(String text) {
    erase();
    ResultPrinter.note(text);
  }

  private void drawUntilClosed() {
    Sleeper sleeper = new Sleeper();
    sleeper.sleep(REDRAW);
    if (errorIsTerminal()) {
      while (draw()) {
        sleeper.sleep(REDRAW);
      }
    }
  }

  /** Java's own check looks at the standard input and output, which an export redirects. */
  private static boolean errorIsTerminal() {
    try {
      ProcessBuilder test = new ProcessBuilder("test", "-t", "2");
      return test.redirectError(ProcessBuilder.Redirect.INHERIT).start().waitFor() == 0;
    } catch (IOException | InterruptedException unknown) {
      return false;
    }
  }

  private synchronized boolean draw() {
    if (!closed) {
      double rate = count() * 1e9 / (System.nanoTime() - startNanos);
      System.err.print(
          ERASE_LINE
              + summary()
              + ", "
              + requireNonNullElse(detail, String.format(Locale.ROOT, "%,.0f/s", rate)));
      shown = true;
    }
    return !closed;
  }

  private void erase() {
    if (shown) {
      System.err.print(ERASE_LINE);
      shown = false;
    }
  }

  @Override
  public synchronized void close() {
    closed = true;
    erase();
  }
}
