package io.amqprelay.harness;

import java.net.URI;
import java.nio.file.Path;

/** Where the project's files are, whatever the working directory. */
public final class Checkout {
  private Checkout() {}

  /** The root: four levels above {@code src/test/target/test-classes}, or the jar beside it. */
  public static Path root() {
    var classes = Checkout.class.getProtectionDomain().getCodeSource().getLocation();
    return Path.of(URI.create(classes.toString())).resolve("../../../..").normalize();
  }

  /** The jar under test: the built one, unless the system property {@code relay.jar} names one. */
  public static Path jar() {
    return root().resolve(System.getProperty("relay.jar", "commands/target/amqp-relay.jar"));
  }
}
