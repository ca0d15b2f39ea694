package io.amqprelay.harness;

import java.util.List;
import java.util.Map;

/** The servers as plain processes, run by {@code bin/servers}. */
final class NativeServers extends ServerPair {
  private final ServersScript script;

  NativeServers(String rabbitmqConf, String couchdbIni) {
    script =
        new ServersScript(
            Map.ofEntries(
                Map.entry("SERVERS_BY", "native"),
                Map.entry("AMQP_PORT", String.valueOf(amqpPort())),
                Map.entry("COUCHDB_PORT", String.valueOf(couchPort())),
                Map.entry("RABBITMQ_VERSION", rabbitmqVersion),
                Map.entry("RABBITMQ_EXTRA_CONF", rabbitmqConf),
                Map.entry("COUCHDB_EXTRA_INI", couchdbIni)));
  }

  @Override
  void startBoth() {
    script.run("up", List.of()).ok();
  }

  @Override
  public void kill(Server server) {
    script.run("kill", List.of(server.id())).ok();
  }

  @Override
  public void startAgain(Server server) {
    script.run("up", List.of(server.id())).ok();
  }

  @Override
  Result rabbitmqctl(List<String> args) {
    return script.run("rabbitmqctl", args);
  }

  @Override
  void remove() {
    script.close();
  }
}
