package io.amqprelay.ledger;

import com.fasterxml.jackson.databind.JsonNode;
import io.amqprelay.e2e.transfer.Queues;
import io.amqprelay.harness.Cli;
import io.amqprelay.harness.Program;
import io.amqprelay.harness.Site;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;

/**
 * Retries dead letters while the faults hit. A first failure goes back to its queue and fails
 * again. A later one goes to a queue that keeps it, where each must be in the end.
 */
final class DeadLetterRetries implements AutoCloseable {
  private static final String IS_COPY = "'x-relay-attempt' in properties.headers";

  private final Site site;
  private final String db;
  private final String mended;
  private Program running;
  private int started;

  DeadLetterRetries(Site site, String db) {
    this.site = site;
    this.db = db;
    mended = Queues.declare(site, "mended", QueueType.QUORUM.arguments());
  }

  /** Kills the last retry if it still runs, and returns once the next is sending or has ended. */
  void start(Cli cli) {
    close();
    Phase.await("a stored dead letter", () -> site.couch().count(db) > 0);
    long before = changesOfState();
    running = cli.start(retry(started++ % 2 == 0, "--rate=100"));
    Phase.await("a retry to send", () -> !running.isAlive() || changesOfState() > before);
  }

  private long changesOfState() {
    return site.couch().exists(db + "-states") ? site.couch().count(db + "-states") : 0;
  }

  private String[] retry(boolean firstFailures, String... more) {
    return Stream.of(
            Stream.of("dead", "--retry", "--db", db),
            firstFailures
                ? Stream.of("--where", "!(" + IS_COPY + ")")
                : Stream.of("--where", IS_COPY, "--to-queue", mended),
            Stream.of(more))
        .flatMap(it -> it)
        .toArray(String[]::new);
  }

  /** Retries the rest, and waits until all that died have arrived and none is open. */
  void finish(int died) {
    close();
    Set<String> copies = new HashSet<>();
    Phase.await(
        died + " dead letters to be retried until they arrive, with none left open",
        () -> {
          site.cli().run(retry(true));
          site.cli().run(retry(false));
          Queues.takeAll(site, mended)
              .forEach(
                  it ->
                      copies.add(
                          it.getProps().getHeaders().get("x-relay-republished-id").toString()));
          return arrived(copies) == died && open() == 0;
        });
  }

  /** How many pairs of a queue and an event the copies of these documents are. */
  private long arrived(Set<String> ids) {
    return site.couch().documents(db).stream()
        .filter(it -> ids.contains(it.get("_id").asText()))
        .filter(it -> new LedgerMessage(db, it.at("/body/n").asInt()).isBodyOf(it))
        .map(it -> List.of(it.at("/failure/origin"), it.at("/body/n")))
        .distinct()
        .count();
  }

  private long open() {
    JsonNode groups = site.cli().run("dead", "--db", db, "--json-output").json().get("groups");
    return groups.valueStream().mapToLong(it -> it.get("open").asLong()).sum();
  }

  @Override
  public void close() {
    if (running != null) {
      running.close();
      running = null;
    }
  }
}
