package io.amqprelay.client.connect;

import io.amqprelay.message.json.ConfigException;
import java.util.HashSet;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** What is wrong with one part of the relay. Logs each cause once, and the end. Thread-safe. */
public final class ErrorState {
  private static final Logger log = LoggerFactory.getLogger(ErrorState.class);

  /** Bounds the log and the memory where a server words each failure anew. */
  private static final int MOST_CAUSES = 10;

  private final String subject;
  private final Set<String> logged = new HashSet<>();
  private volatile @Nullable String cause;

  public ErrorState(String subject) {
    this.subject = subject;
  }

  public void report(RuntimeException failure) {
    boolean foreseen = failure instanceof ServerException || failure instanceof ConfigException;
    report(foreseen ? String.valueOf(failure.getMessage()) : "unexpected " + failure);
    log.debug("{} failed", subject, failure);
  }

  public synchronized void report(String problem) {
    cause = problem;
    if (logged.size() < MOST_CAUSES && logged.add(problem)) {
      log.warn("{}: {}", subject, problem);
    }
  }

  public synchronized void clear() {
    if (cause != null) {
      cause = null;
      logged.clear();
      log.info("{}: recovered", subject);
    }
  }

  /** Null while all is well. */
  public @Nullable String cause() {
    return cause;
  }
}
