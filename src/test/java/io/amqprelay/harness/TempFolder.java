package io.amqprelay.harness;

import java.nio.file.Files;
import java.nio.file.Path;
import org.apache.commons.io.file.PathUtils;

/** A temporary folder, deleted on closing. */
public record TempFolder(Path path) implements AutoCloseable {
  public static TempFolder create() {
    return new TempFolder(Unchecked.get(() -> Files.createTempDirectory("amqp-relay-")));
  }

  @Override
  public void close() {
    if (Files.exists(path)) {
      Unchecked.run(() -> PathUtils.deleteDirectory(path));
    }
  }
}
