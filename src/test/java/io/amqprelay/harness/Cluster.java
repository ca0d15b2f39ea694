package io.amqprelay.harness;

import static java.util.stream.Collectors.joining;

import io.amqprelay.harness.proxy.Fault;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Three RabbitMQ nodes and three CouchDB nodes, numbered from 1 and run by {@code bin/servers}.
 *
 * <p>A method that injects a fault returns once the fault is in effect. Closing the fault returns
 * once its nodes answer again; one that is never closed lasts until {@link #start} or {@link
 * #restore}. Threads may work on different nodes at once.
 */
public final class Cluster extends ServerPair {
  public static final List<Integer> NODES = List.of(1, 2, 3);

  private static Cluster shared;

  private enum State {
    DOWN,
    STALLED,
    DRAINED
  }

  private record Node(Server server, int number) {
    String id() {
      return server.id() + number;
    }
  }

  private final Map<Server, List<Integer>> ports =
      Map.of(
          Server.RABBITMQ, List.of(amqpPort(), Ports.free(), Ports.free()),
          Server.COUCHDB, List.of(couchPort(), Ports.free(), Ports.free()));
  private final Map<Node, State> faults = new ConcurrentHashMap<>();
  private final Map<Server, Integer> clientNodes = new ConcurrentHashMap<>();
  private final ServersScript script;

  private Cluster(
      String rabbitmqConf, String rabbitmqErlArgs, String couchdbIni, String couchdbVmArgs) {
    var settings = new HashMap<String, String>();
    settings.put("AMQP_PORT", commaSeparated(ports.get(Server.RABBITMQ).stream()));
    settings.put("COUCHDB_PORT", commaSeparated(ports.get(Server.COUCHDB).stream()));
    settings.put("RABBITMQ_VERSION", rabbitmqVersion);
    settings.put("RABBITMQ_EXTRA_CONF", rabbitmqConf);
    settings.put("RABBITMQ_EXTRA_ERL_ARGS", rabbitmqErlArgs);
    settings.put("COUCHDB_EXTRA_INI", couchdbIni);
    settings.put("COUCHDB_EXTRA_VM_ARGS", couchdbVmArgs);
    // Set by "bin/servers isolate", inside whose namespace containers cannot be reached.
    Optional.ofNullable(System.getenv("SERVERS_BY"))
        .ifPresent(by -> settings.put("SERVERS_BY", by));
    script = new ServersScript(settings);
  }

  /** The cluster that the tests of this JVM share, one test at a time. Never close it. */
  public static synchronized Cluster shared() {
    if (shared == null) {
      shared = start();
    }
    return shared;
  }

  /** A private cluster. */
  public static Cluster start() {
    return start("", "", "", "");
  }

  /** A private cluster with further lines in the config files, which only native nodes take. */
  public static Cluster start(
      String rabbitmqConf, String rabbitmqErlArgs, String couchdbIni, String couchdbVmArgs) {
    var cluster = new Cluster(rabbitmqConf, rabbitmqErlArgs, couchdbIni, couchdbVmArgs);
    AtExit.close(cluster);
    cluster.startBoth();
    return cluster;
  }

  public int port(Server server, int node) {
    return ports.get(server).get(node - 1);
  }

  /** One URL that names these nodes, in this order. */
  public String url(Server server, int... nodes) {
    return urlOfPorts(server, Arrays.stream(nodes).mapToObj(node -> port(server, node)).toList());
  }

  /** One URL that names these ports, such as those of proxies. */
  public String urlOfPorts(Server server, List<Integer> ports) {
    String first = server == Server.RABBITMQ ? amqpUrl(ports.get(0)) : couchUrl(ports.get(0));
    return first + ports.stream().skip(1).map(port -> ",127.0.0.1:" + port).collect(joining());
  }

  @Override
  public String amqpUrl() {
    return url(Server.RABBITMQ, 1, 2, 3);
  }

  @Override
  public String couchUrl() {
    return url(Server.COUCHDB, 1, 2, 3);
  }

  /** The command line, given only these nodes of both servers, in this order. */
  public Cli through(Cli cli, int... nodes) {
    return cli.withEnv("AMQP_URL", url(Server.RABBITMQ, nodes))
        .withEnv("COUCHDB_URL", url(Server.COUCHDB, nodes));
  }

  @Override
  public Amqp newAmqpClient() {
    return new Amqp(() -> url(Server.RABBITMQ, clientNode(Server.RABBITMQ)));
  }

  @Override
  public PlainCouchClient newCouchClient() {
    return new PlainCouchClient(() -> url(Server.COUCHDB, clientNode(Server.COUCHDB)));
  }

  /** A client of one node only. A queue that it declares lives on that node, or is led by it. */
  public Amqp amqp(int node) {
    return new Amqp(url(Server.RABBITMQ, node));
  }

  /** A client of one node only. */
  public PlainCouchClient couch(int node) {
    return new PlainCouchClient(url(Server.COUCHDB, node));
  }

  /** The nodes that have no fault. */
  public List<Integer> healthy(Server server) {
    return NODES.stream().filter(node -> !faults.containsKey(new Node(server, node))).toList();
  }

  /** The two nodes other than this one. */
  public static int[] others(int node) {
    return NODES.stream().mapToInt(n -> n).filter(n -> n != node).toArray();
  }

  /** Sends SIGKILL. */
  public Fault kill(Server server, int... nodes) {
    return inject("kill", State.DOWN, server, nodes);
  }

  /** Kills all three nodes. */
  @Override
  public void kill(Server server) {
    kill(server, 1, 2, 3);
  }

  /** Shuts the nodes down cleanly. */
  public Fault stop(Server server, int... nodes) {
    return inject("down", State.DOWN, server, nodes);
  }

  /** Sends SIGSTOP: the nodes keep their connections, accept new ones, and answer nothing. */
  public Fault stall(Server server, int... nodes) {
    return inject("pause", State.STALLED, server, nodes);
  }

  /**
   * Kills a node and deletes its data. A RabbitMQ node can rejoin only while both others run. A
   * CouchDB node answers before it has its copies back: see {@link CouchCopies}.
   */
  public Fault wipe(Server server, int node) {
    return inject("wipe", State.DOWN, server, node);
  }

  /** Puts a RabbitMQ node into maintenance mode, which closes its clients' connections. */
  public Fault drain(int node) {
    var drained = new Node(Server.RABBITMQ, node);
    faults.put(drained, State.DRAINED);
    script.run("rabbitmq-upgrade", List.of(drained.id(), "drain")).ok();
    return () -> start(Server.RABBITMQ, node);
  }

  /**
   * Ends whatever fault these nodes have, and waits until they answer. A RabbitMQ node boots only
   * once a majority runs, so after a kill of all three, start two together.
   */
  public void start(Server server, int... nodes) {
    recover(nodes(server, nodes));
  }

  @Override
  public void startAgain(Server server) {
    start(server, 1, 2, 3);
  }

  /** Ends every fault. */
  public void restore() {
    recover(List.copyOf(faults.keySet()));
  }

  /** Runs {@code rabbitmqctl} against one node and returns its output; throws if it fails. */
  public String rabbitmqctl(int node, String... args) {
    return rabbitmqctl(node, List.of(args)).ok().out();
  }

  /** The node that holds a classic queue, or leads a quorum queue or a stream. */
  public int nodeOfQueue(String queue) {
    return new BrokerInspector(this).nodeOfQueue(queue);
  }

  /** The clients' connections to the healthy RabbitMQ nodes. */
  public List<BrokerInspector.ClientConnection> connections() {
    return new BrokerInspector(this).connections();
  }

  /** The nodes that hold the connections whose names contain the text. */
  public List<Integer> nodesOfConnections(String text) {
    return connections().stream()
        .filter(connection -> connection.name().contains(text))
        .map(BrokerInspector.ClientConnection::node)
        .distinct()
        .sorted()
        .toList();
  }

  @Override
  Result rabbitmqctl(List<String> args) {
    return rabbitmqctl(clientNode(Server.RABBITMQ), args);
  }

  private Result rabbitmqctl(int node, List<String> args) {
    var all = new ArrayList<>(List.of(new Node(Server.RABBITMQ, node).id()));
    all.addAll(args);
    return script.run("rabbitmqctl", all);
  }

  @Override
  void startBoth() {
    script.run("up", List.of("--cluster")).ok();
  }

  @Override
  void remove() {
    script.close();
  }

  /** Clients stay at a node until it has a fault, so that a recovery closes no connection. */
  private int clientNode(Server server) {
    var healthy = healthy(server);
    return clientNodes.compute(
        server,
        (unused, last) -> {
          int node = last == null ? 1 : last;
          return healthy.isEmpty() || healthy.contains(node) ? node : healthy.get(0);
        });
  }

  private Fault inject(String command, State state, Server server, int... numbers) {
    var nodes = nodes(server, numbers);
    nodes.forEach(node -> faults.put(node, state));
    script.run(command, nodes.stream().map(Node::id).toList()).ok();
    return () -> recover(nodes);
  }

  /** Stalled nodes come first, since a booting node would wait for them. */
  private void recover(List<Node> nodes) {
    var stalled = idsIn(State.STALLED, nodes);
    if (!stalled.isEmpty()) {
      script.run("resume", stalled).ok();
    }
    var down = idsIn(State.DOWN, nodes);
    if (!down.isEmpty()) {
      script.run("up", down).ok();
    }
    for (String id : idsIn(State.DRAINED, nodes)) {
      script.run("rabbitmq-upgrade", List.of(id, "revive")).ok();
    }
    nodes.forEach(faults::remove);
  }

  private List<String> idsIn(State state, List<Node> nodes) {
    return nodes.stream().filter(node -> faults.get(node) == state).map(Node::id).toList();
  }

  private static List<Node> nodes(Server server, int... numbers) {
    if (numbers.length == 0) {
      throw new IllegalArgumentException("name at least one node");
    }
    return IntStream.of(numbers).mapToObj(number -> new Node(server, number)).toList();
  }

  private static String commaSeparated(Stream<Integer> numbers) {
    return numbers.map(String::valueOf).collect(joining(","));
  }
}
