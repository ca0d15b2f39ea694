package io.amqprelay.harness;

import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Stream;
import org.testcontainers.DockerClientFactory;

/**
 * A real RabbitMQ and a real CouchDB on loopback: containers where a Docker engine runs, else
 * native processes. Closing removes them with their data, as does the end of the JVM.
 */
public abstract sealed class ServerPair implements AutoCloseable
    permits Cluster, ContainerServers, NativeServers {
  /** The system property that picks the broker's version. */
  private static final String VERSION_PROPERTY = "rabbitmq.version";

  private static ServerPair shared;

  final String rabbitmqVersion = System.getProperty(VERSION_PROPERTY, "4.2.5");
  private final int amqpPort = Ports.free();
  private final int couchPort = Ports.free();

  public enum Server {
    RABBITMQ,
    COUCHDB;

    String id() {
      return name().toLowerCase(Locale.ROOT);
    }
  }

  /** The pair that all tests of this JVM share, each under names of its own. Never close it. */
  public static synchronized ServerPair shared() {
    if (shared == null) {
      shared = start();
    }
    return shared;
  }

  /** A private pair, for a test that kills a server or changes it for everybody. */
  public static ServerPair start() {
    return start("", "");
  }

  /** A private pair with further lines in {@code rabbitmq.conf} and in CouchDB's ini file. */
  public static ServerPair start(String rabbitmqConf, String couchdbIni) {
    ServerPair servers =
        DockerClientFactory.instance().isDockerAvailable()
            ? new ContainerServers(rabbitmqConf, couchdbIni)
            : new NativeServers(rabbitmqConf, couchdbIni);
    AtExit.close(servers);
    servers.startBoth();
    return servers;
  }

  public int amqpPort() {
    return amqpPort;
  }

  public int couchPort() {
    return couchPort;
  }

  public String amqpUrl() {
    return amqpUrl(amqpPort);
  }

  /** The broker's URL through another port, such as a proxy's. */
  public String amqpUrl(int port) {
    return "amqp://guest:guest@127.0.0.1:" + port;
  }

  public String couchUrl() {
    return couchUrl(couchPort);
  }

  /** CouchDB's URL through another port, such as a proxy's. */
  public String couchUrl(int port) {
    return "http://admin:secret@127.0.0.1:" + port;
  }

  /** A client of the broker. On a cluster it leaves a node that has a fault. */
  public Amqp newAmqpClient() {
    return new Amqp(amqpUrl());
  }

  /** A client of CouchDB. On a cluster it leaves a node that has a fault. */
  public PlainCouchClient newCouchClient() {
    return new PlainCouchClient(couchUrl());
  }

  /** The data and view files of all CouchDB nodes that hold this text. They are not compressed. */
  public List<String> couchFilesWith(String text) {
    var couch = newCouchClient();
    return couch
        .get("_membership")
        .get("cluster_nodes")
        .valueStream()
        .map(node -> couch.get("_node/" + node.asText() + "/_config/couchdb"))
        .flatMap(
            settings -> Stream.of(settings.get("database_dir"), settings.get("view_index_dir")))
        .map(folder -> folder.asText())
        .distinct()
        .flatMap(folder -> grep(List.of("grep", "-rlsF", text, folder)).lines())
        .toList();
  }

  /**
   * The processor time of the CouchDB that has this pair's files open, without its JavaScript
   * servers.
   */
  public double couchCpuSeconds() {
    String folder = newCouchClient().get("_node/_local/_config/couchdb/database_dir").asText();
    String script =
        "for p in /proc/[0-9]*; do grep -qs beam $p/comm && ls -l $p/fd | grep -qF \"$0\" && cut -d' ' -f14,15 $p/stat; done";
    return Stream.of(
                grep(List.of("sh", "-c", script, folder.replaceFirst("^\\./", "/")))
                    .strip()
                    .split("\\s+"))
            .mapToDouble(Double::parseDouble)
            .sum()
        / 100;
  }

  /** The output of a command that runs where CouchDB's files are. */
  String grep(List<String> command) {
    return Program.run(command, Map.of()).out();
  }

  /** Sends SIGKILL and waits until the server is gone. */
  public abstract void kill(Server server);

  /** Starts a killed server on the same data and port, and waits until it answers. */
  public abstract void startAgain(Server server);

  /** Runs {@code rabbitmqctl} and returns its output; throws if it fails. */
  public String rabbitmqctl(String... args) {
    return rabbitmqctl(List.of(args)).ok().out();
  }

  abstract Result rabbitmqctl(List<String> args);

  abstract void startBoth();

  abstract void remove();

  @Override
  public void close() {
    remove();
    AtExit.forget(this);
  }
}
