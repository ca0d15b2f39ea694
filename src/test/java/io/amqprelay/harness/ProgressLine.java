package io.amqprelay.harness;

import java.time.Duration;

/** A long run's progress on the standard error: one line on a terminal, else a line each time. */
public final class ProgressLine implements AutoCloseable {
  private static final String ERASE_LINE = "\r\033[K";
  private static final String WITHOUT_WRAPPING = "\033[?7l%s\033[?7h";

  @SuppressWarnings("SystemConsoleNull") // Java 17 has no Console.isTerminal.
  private final boolean terminal = System.console() != null;

  private final long started = System.nanoTime();

  public void show(String text) {
    var line = "[" + elapsed() + "] " + text;
    System.err.print(terminal ? ERASE_LINE + WITHOUT_WRAPPING.formatted(line) : line + "\n");
  }

  /** Minutes and seconds since the start. */
  public String elapsed() {
    var time = Duration.ofNanos(System.nanoTime() - started);
    return "%d:%02d".formatted(time.toMinutes(), time.toSecondsPart());
  }

  @Override
  public void close() {
    System.err.print(terminal ? ERASE_LINE : "");
  }
}
