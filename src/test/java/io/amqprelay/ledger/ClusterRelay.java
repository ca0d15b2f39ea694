package io.amqprelay.ledger;

import io.amqprelay.harness.Cluster;
import io.amqprelay.harness.ServerPair.Server;
import io.amqprelay.harness.Site;
import io.amqprelay.harness.proxy.Fault;
import io.amqprelay.harness.proxy.TcpProxy;
import io.amqprelay.harness.proxy.TrafficObserver;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/** One relay on the clusters, with a proxy of its own before each node that it is given. */
final class ClusterRelay implements AutoCloseable {
  private final Site site;
  private final List<TcpProxy> proxies = new ArrayList<>();
  private final Map<Server, String> urls = new EnumMap<>(Server.class);
  private final Map<DeliveryRecorder, Integer> nodeOfConnection = new ConcurrentHashMap<>();
  private final int firstNode;
  private volatile int lastCouchNode;
  private ConsumerUnderTest.Running running;

  /** Its URLs name the nodes in the given order. */
  ClusterRelay(
      Cluster cluster, Site site, List<Integer> nodes, Map<String, QueueHistory> histories) {
    this.site = site;
    firstNode = nodes.get(0);
    lastCouchNode = firstNode;
    for (Server server : Server.values()) {
      List<Integer> ports = new ArrayList<>();
      for (int node : nodes) {
        TcpProxy proxy = TcpProxy.to("127.0.0.1", cluster.port(server, node));
        proxy.observe(
            () -> server == Server.RABBITMQ ? recorder(node, histories) : couchObserver(node));
        proxies.add(proxy);
        ports.add(proxy.port());
      }
      urls.put(server, cluster.urlOfPorts(server, ports));
    }
    start();
  }

  /** The relay's open connections to the broker. */
  List<DeliveryRecorder> connections() {
    nodeOfConnection.keySet().removeIf(connection -> !connection.isOpen());
    return List.copyOf(nodeOfConnection.keySet());
  }

  /** The RabbitMQ node whose deliveries it holds, or the CouchDB node that it last sent a batch. */
  int nodeInUse(Server server) {
    if (server == Server.COUCHDB) {
      return lastCouchNode;
    }
    return nodeOfConnection.entrySet().stream()
        .filter(entry -> entry.getKey().isOpen() && !entry.getKey().unacked().isEmpty())
        .map(Map.Entry::getValue)
        .findFirst()
        .orElse(firstNode);
  }

  /** Closing the fault starts the relay again, and does not wait for it. */
  Fault kill() {
    running.kill().run();
    return this::start;
  }

  void stop() {
    running.stop().run();
  }

  private void start() {
    running =
        ConsumerUnderTest.RELAY.start(site, urls.get(Server.RABBITMQ), urls.get(Server.COUCHDB));
  }

  private TrafficObserver recorder(int node, Map<String, QueueHistory> histories) {
    DeliveryRecorder connection = new DeliveryRecorder(histories);
    nodeOfConnection.put(connection, node);
    return connection;
  }

  /** Only a batch is this large; a read of the config or a health check is not. */
  private TrafficObserver couchObserver(int node) {
    return new TrafficObserver() {
      @Override
      public void toServer(byte[] bytes, int length) {
        if (length > 4_000) {
          lastCouchNode = node;
        }
      }
    };
  }

  @Override
  public void close() {
    running.kill().run();
    proxies.forEach(TcpProxy::close);
  }
}
