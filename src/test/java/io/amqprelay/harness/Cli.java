package io.amqprelay.harness;

import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** How to run the built jar. Immutable: each {@code with} gives a changed copy. */
public record Cli(Path program, List<String> jvmFlags, Map<String, String> env) {
  /** The checkout's jar, with no server named. The flags spare the optimising compiler. */
  public static Cli bare() {
    return new Cli(
        Checkout.jar(),
        List.of("-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC"),
        Map.of("LC_ALL", "C.UTF-8"));
  }

  public static Cli against(ServerPair servers, String configDb) {
    return bare()
        .withEnv("COUCHDB_URL", servers.couchUrl())
        .withEnv("AMQP_URL", servers.amqpUrl())
        .withEnv("RELAY_CONFIG_DB", configDb);
  }

  public Cli withEnv(String name, String value) {
    var changed = new HashMap<>(env);
    changed.put(name, value);
    return new Cli(program, jvmFlags, changed);
  }

  public Cli withoutEnv(String name) {
    var changed = new HashMap<>(env);
    changed.remove(name);
    return new Cli(program, jvmFlags, changed);
  }

  /** These flags in place of the present ones. */
  public Cli withJvmFlags(String... flags) {
    return new Cli(program, List.of(flags), env);
  }

  /** Another jar, or another launcher script. */
  public Cli withProgram(Path other) {
    return new Cli(other, jvmFlags, env);
  }

  /** Through {@code bin/amqp-relay}, with its JVM flags and no others. */
  public Cli throughLauncher() {
    return new Cli(Checkout.root().resolve("bin/amqp-relay"), List.of(), env);
  }

  /** Runs a subcommand to its end. */
  public Result run(String... args) {
    return runWithInput(new byte[0], args);
  }

  public Result runWithInput(byte[] stdin, String... args) {
    try (var program = start(stdin, args)) {
      return program.awaitExit(Duration.ofSeconds(90));
    }
  }

  /** Starts a subcommand that goes on, such as {@code run}, and does not wait for it. */
  public Program start(String... args) {
    return start(new byte[0], args);
  }

  private Program start(byte[] stdin, String... args) {
    var command = new ArrayList<String>();
    var environment = new HashMap<>(env);
    if (program.toString().endsWith(".jar")) {
      command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
      command.addAll(jvmFlags);
      command.addAll(ClassArchive.flags(program));
      command.add("-jar");
    } else {
      environment.putIfAbsent("JAVA_OPTS", String.join(" ", jvmFlags));
    }
    command.add(program.toString());
    command.addAll(List.of(args));
    return new Program(command, environment, program.getParent(), stdin);
  }
}
