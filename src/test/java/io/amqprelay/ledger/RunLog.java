package io.amqprelay.ledger;

import io.amqprelay.harness.ProgressLine;
import io.amqprelay.harness.Site;
import io.amqprelay.harness.Unchecked;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.LocalTime;
import java.time.ZoneId;

/**
 * Prints a run's events as they happen, with the time of day by which to find them in the relays'
 * logs. It saves those logs at each breach and at the end. Thread-safe.
 */
record RunLog(ProgressLine progress, Site site, Path file) implements AutoCloseable {
  void event(String text) {
    progress.close();
    System.err.printf(
        "[%s] %tT %s%n", progress.elapsed(), LocalTime.now(ZoneId.systemDefault()), text);
  }

  void breach(String text) {
    event("BREACH: " + text);
    saveRelayLogs();
  }

  private synchronized void saveRelayLogs() {
    Unchecked.run(
        () -> {
          Files.createDirectories(file.getParent());
          Files.writeString(file, site.logs());
        });
  }

  @Override
  public void close() {
    saveRelayLogs();
  }
}
