package io.amqprelay.bench;

import io.amqprelay.harness.Installed;
import java.nio.file.Path;
import java.util.Map;

/** Takes a measurement on a relay from another jar, with the same servers and JVM flags. */
final class OtherJarMeasurement implements Measurement {
  private final Path jar;
  private final Measurement measurement;
  private Installed installed;
  private BenchRelay other;

  OtherJarMeasurement(Path jar, Measurement measurement) {
    this.jar = jar;
    this.measurement = measurement;
  }

  @Override
  public Map<String, Double> take(BenchRelay relay, Scale scale) throws Exception {
    if (other == null) {
      installed = Installed.fromJar(jar);
      Path launcher = installed.launcher();
      other =
          new BenchRelay(
              relay.site().servers(), site -> BenchRelay.launcher(site).withProgram(launcher));
    }
    return measurement.take(other, scale);
  }

  @Override
  public void close() {
    try (var unused = installed) {
      if (other != null) {
        other.close();
      }
    }
  }
}
