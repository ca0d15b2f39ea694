package io.amqprelay.harness;

import java.nio.file.Files;
import java.nio.file.Path;
import org.apache.commons.io.file.PathUtils;

/** A temporary folder, deleted on closing. */
public record Scratch(Path path) implements AutoCloseable {
  public static Scratch create() {
    return new Scratch(Unchecked.get(() -> Files.createTempDirectory("amqp-relay-")));
  }

  @Override
  public void close() {
    if (Files.exists(path)) {
      Unchecked.run(() -> PathUtils.deleteDirectory(path));
    }
  }
}
