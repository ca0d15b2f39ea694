package io.amqprelay.harness;

import java.nio.file.Path;
import java.util.List;

/**
 * The jar's classes, parsed and verified once. The tests start hundreds of JVMs, and most of their
 * processor time would go into that.
 */
final class ClassArchive {
  private static final Path FILE = Checkout.root().resolve("src/test/target/relay.jsa");

  private static volatile boolean made;

  private ClassArchive() {}

  static List<String> flags(Path jar) {
    return made && jar.equals(Checkout.jar())
        ? List.of("-XX:SharedArchiveFile=" + FILE)
        : List.of();
  }

  /** Runs one relay through a message, and has its JVM write the archive as it exits. */
  static synchronized void make(ServerPair servers) {
    if (made) {
      return;
    }
    try (Site site = new Site(servers)) {
      var recording = site.cli().withJvmFlags("-XX:ArchiveClassesAtExit=" + FILE);
      if (servers instanceof Cluster cluster) {
        recording = cluster.through(recording, 1);
      }
      var relay = site.startRelay(recording, "--http", "0");
      site.amqp().publish(site.listen("posts"), "user.alice", "{}");
      site.awaitStored(1);
      relay.terminate();
    }
    made = true;
  }
}
