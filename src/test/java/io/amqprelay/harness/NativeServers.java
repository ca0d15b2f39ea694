package io.amqprelay.harness;

import java.nio.file.Files;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** The servers as plain processes, run by {@code bin/servers}. */
final class NativeServers extends ServerPair {
  private final TempFolder state = TempFolder.create();
  private final Map<String, String> env;

  NativeServers(String rabbitmqConf, String couchdbIni) {
    env =
        Map.ofEntries(
            Map.entry("SERVERS_BY", "native"),
            Map.entry("SERVERS_DIR", state.path().toString()),
            Map.entry("AMQP_PORT", String.valueOf(amqpPort())),
            Map.entry("COUCHDB_PORT", String.valueOf(couchPort())),
            Map.entry("RABBITMQ_VERSION", rabbitmqVersion),
            Map.entry("RABBITMQ_EXTRA_CONF", rabbitmqConf),
            Map.entry("COUCHDB_EXTRA_INI", couchdbIni));
  }

  @Override
  void startBoth() {
    script("up", List.of()).ok();
  }

  @Override
  public void kill(Server server) {
    script("kill", List.of(server.id())).ok();
  }

  @Override
  public void startAgain(Server server) {
    script("up", List.of(server.id())).ok();
  }

  @Override
  Result rabbitmqctl(List<String> args) {
    return script("rabbitmqctl", args);
  }

  @Override
  void remove() {
    if (Files.exists(state.path())) {
      script("kill", List.of()).ok();
      state.close();
    }
  }

  private Result script(String name, List<String> args) {
    var command = new ArrayList<>(List.of(Checkout.root().resolve("bin/servers").toString(), name));
    command.addAll(args);
    return Program.run(command, env);
  }
}
