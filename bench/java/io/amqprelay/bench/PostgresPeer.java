package io.amqprelay.bench;

import io.amqprelay.harness.Ports;
import io.amqprelay.harness.Program;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * A PostgreSQL from conda-forge on loopback, with the {@link ShopEvents} in a {@code jsonb} column
 * that has no index.
 */
final class PostgresPeer implements AutoCloseable {
  private static final Pattern TIME = Pattern.compile("Time: ([0-9.]+) ms");

  private final Path folder = Files.createTempDirectory("amqp-relay-postgres");
  private final String port = String.valueOf(Ports.free());

  PostgresPeer(int events) throws IOException {
    Files.setPosixFilePermissions(folder, PosixFilePermissions.fromString("rwxrwxrwx"));
    run(
        List.of(
            "micromamba",
            "create",
            "--yes",
            "--quiet",
            "--prefix",
            folder + "/env",
            "--channel",
            "conda-forge",
            "postgresql"));
    asServer("initdb", "--username=bench", "--encoding=UTF8");
    asServer(
        "pg_ctl", "--log=" + folder + "/log", "--options=-h 127.0.0.1 -k '' -p " + port, "start");
    Path rows =
        Files.write(
            folder.resolve("rows"),
            IntStream.range(0, events)
                .mapToObj(n -> n + "\t" + Instant.ofEpochSecond(3L * n) + "\t" + ShopEvents.body(n))
                .toList());
    sql(
        "create table events (id int primary key, received timestamptz, body jsonb)",
        "\\copy events from '" + rows + "'",
        "vacuum analyze events");
  }

  /** The server's own time for a query. */
  double milliseconds(String query) {
    return Double.parseDouble(
        TIME.matcher(sql("\\timing on", query)).results().findFirst().orElseThrow().group(1));
  }

  private String sql(String... commands) {
    return run(
        Stream.concat(
                Stream.of(
                    folder + "/env/bin/psql",
                    "-X",
                    "-h127.0.0.1",
                    "-p" + port,
                    "-Ubench",
                    "-dpostgres",
                    "-vON_ERROR_STOP=1"),
                Stream.of(commands).map(it -> "--command=" + it))
            .toList());
  }

  /** PostgreSQL refuses to run as root. */
  private void asServer(String program, String... arguments) {
    List<String> command =
        new ArrayList<>(
            System.getProperty("user.name").equals("root")
                ? List.of("setpriv", "--reuid=65534", "--regid=65534", "--clear-groups")
                : List.of());
    command.addAll(List.of(folder + "/env/bin/" + program, "--pgdata=" + folder + "/data"));
    command.addAll(List.of(arguments));
    run(command);
  }

  private static String run(List<String> command) {
    return Program.run(command, Map.of()).ok().out();
  }

  @Override
  public void close() {
    asServer("pg_ctl", "--mode=immediate", "stop");
    run(List.of("rm", "-rf", folder.toString()));
  }
}
