package io.amqprelay.harness;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;

/** A child process whose output is kept. It is killed on closing, or else when this JVM ends. */
public final class Program implements AutoCloseable {
  private static final Pattern OWN_VARIABLES =
      Pattern.compile("(AMQP|COUCHDB|RABBITMQ|REDIS|RELAY|SERVERS)_.*|.*JAVA.*_OPT(ION)?S");

  private final TempFolder folder = TempFolder.create();
  private final Process process;

  /** Starts in the directory. The developer's own settings for the relay are not inherited. */
  public Program(List<String> command, Map<String, String> env, Path directory, byte[] stdin) {
    var builder =
        new ProcessBuilder(command)
            .directory(directory.toFile())
            .redirectInput(Unchecked.get(() -> Files.write(file("in"), stdin)).toFile())
            .redirectOutput(file("out").toFile())
            .redirectError(file("err").toFile());
    builder.environment().keySet().removeIf(OWN_VARIABLES.asMatchPredicate());
    builder.environment().putAll(env);
    process = Unchecked.get(builder::start);
    AtExit.close(this);
  }

  /** Runs a command in the checkout's root, to its end. */
  public static Result run(List<String> command, Map<String, String> env) {
    try (var program = new Program(command, env, Checkout.root(), new byte[0])) {
      return program.awaitExit(Duration.ofMinutes(5));
    }
  }

  public String out() {
    return read("out");
  }

  public String err() {
    return read("err");
  }

  /** All that it has written so far: the standard output, then the standard error. */
  public String log() {
    return out() + err();
  }

  public long pid() {
    return process.pid();
  }

  public boolean isAlive() {
    return process.isAlive();
  }

  public Result awaitExit(Duration limit) {
    if (!Unchecked.get(() -> process.waitFor(limit.toMillis(), MILLISECONDS))) {
      throw new AssertionError("still running after " + limit + ":\n" + log());
    }
    return new Result(process.exitValue(), out(), err());
  }

  /** Sends SIGTERM and waits for the end. */
  public Result terminate() {
    process.destroy();
    return awaitExit(Duration.ofSeconds(30));
  }

  /** Sends SIGKILL, to its children too, and waits for the end. The log stays readable. */
  public void kill() {
    var children = process.descendants().toList();
    process.destroyForcibly();
    children.forEach(ProcessHandle::destroyForcibly);
    process.onExit().join();
  }

  @Override
  public void close() {
    kill();
    folder.close();
    AtExit.forget(this);
  }

  private String read(String name) {
    return new String(Unchecked.get(() -> Files.readAllBytes(file(name))), UTF_8);
  }

  private Path file(String name) {
    return folder.path().resolve(name);
  }
}
