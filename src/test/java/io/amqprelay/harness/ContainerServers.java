package io.amqprelay.harness;

import static org.awaitility.Awaitility.await;

import com.github.dockerjava.api.model.ExposedPort;
import com.github.dockerjava.api.model.PortBinding;
import com.github.dockerjava.api.model.Ports.Binding;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.testcontainers.containers.GenericContainer;
import org.testcontainers.images.builder.Transferable;
import org.testcontainers.lifecycle.Startables;

/** The servers as containers. Their host ports are fixed, so that they survive a restart. */
final class ContainerServers extends ServerPair {
  private static final Duration START_LIMIT = Duration.ofMinutes(2);

  private final Map<Server, GenericContainer<?>> containers;

  ContainerServers(String rabbitmqConf, String couchdbIni) {
    var rabbitmq = container("rabbitmq:" + rabbitmqVersion, amqpPort(), 5672);
    rabbitmq.withCopyToContainer(
        Transferable.of(rabbitmqConf + "\n"), "/etc/rabbitmq/conf.d/90-test.conf");
    rabbitmq.withCopyToContainer(
        Transferable.of("[rabbitmq_consistent_hash_exchange].\n"), "/etc/rabbitmq/enabled_plugins");
    var couchdb = container("couchdb:3.5", couchPort(), 5984);
    couchdb.withEnv(Map.of("COUCHDB_USER", "admin", "COUCHDB_PASSWORD", "secret"));
    couchdb.withCopyToContainer(
        Transferable.of(
            "[couchdb]\nsingle_node = true\nfile_compression = none\n" + couchdbIni + "\n"),
        "/opt/couchdb/etc/default.d/90-test.ini");
    containers = Map.of(Server.RABBITMQ, rabbitmq, Server.COUCHDB, couchdb);
  }

  static GenericContainer<?> container(String image, int hostPort, int port) {
    var binding =
        new PortBinding(Binding.bindIpAndPort("127.0.0.1", hostPort), ExposedPort.tcp(port));
    GenericContainer<?> container = new GenericContainer<>(image);
    container.withExposedPorts(port);
    container.withStartupTimeout(START_LIMIT);
    container.withCreateContainerCmdModifier(c -> c.getHostConfig().withPortBindings(binding));
    return container;
  }

  @Override
  void startBoth() {
    Startables.deepStart(containers.values()).join();
    containers.keySet().forEach(this::awaitAnswer);
  }

  @Override
  public void kill(Server server) {
    var container = containers.get(server);
    container.getDockerClient().killContainerCmd(container.getContainerId()).exec();
    await().atMost(START_LIMIT).until(() -> !container.isRunning());
  }

  @Override
  public void startAgain(Server server) {
    var container = containers.get(server);
    if (!container.isRunning()) {
      container.getDockerClient().startContainerCmd(container.getContainerId()).exec();
    }
    awaitAnswer(server);
  }

  /** Docker accepts connections before the server does, so an open port proves nothing. */
  private void awaitAnswer(Server server) {
    await()
        .atMost(START_LIMIT)
        .ignoreExceptions()
        .until(
            () -> {
              if (server == Server.COUCHDB) {
                return new PlainCouchClient(couchUrl()).exists("_users");
              }
              try (var amqp = new Amqp(amqpUrl())) {
                return amqp.connection().isOpen();
              }
            });
  }

  @Override
  Result rabbitmqctl(List<String> args) {
    var command = Stream.concat(Stream.of("rabbitmqctl"), args.stream()).toArray(String[]::new);
    var result = Unchecked.get(() -> containers.get(Server.RABBITMQ).execInContainer(command));
    return new Result(result.getExitCode(), result.getStdout(), result.getStderr());
  }

  @Override
  String grep(List<String> command) {
    var couchdb = containers.get(Server.COUCHDB);
    return Unchecked.get(() -> couchdb.execInContainer(command.toArray(String[]::new))).getStdout();
  }

  @Override
  void remove() {
    containers.values().forEach(GenericContainer::stop);
  }
}
