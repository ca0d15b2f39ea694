package io.amqprelay.bench;

import io.amqprelay.harness.Installed;
import java.nio.file.Path;
import java.util.Map;

/** A feed's last ten and a correlation id's messages over HTTP, from a relay of some jar. */
final class LookUpMeasurement implements Measurement {
  private final Path jar;
  private Installed installed;
  private ShopArchive archive;

  LookUpMeasurement(Path jar) {
    this.jar = jar;
  }

  @Override
  public Map<String, Double> take(BenchRelay groups, Scale scale) throws InterruptedException {
    if (archive == null) {
      installed = Installed.fromJar(jar);
      archive =
          new ShopArchive(
              groups.site().servers(), installed.launcher(), scale.of(SearchMeasurement.EVENTS));
    }
    return Map.of(
        "feed",
        archive.median(100, 10, n -> "/feeds/" + ShopEvents.feed(n) + "?limit=10"),
        "correlation",
        archive.median(100, 5, n -> "/messages?correlation_id=" + ShopEvents.correlationId(n)));
  }

  @Override
  public void close() {
    try (var unused = installed;
        var unusedArchive = archive) {
      archive = null;
    }
  }
}
