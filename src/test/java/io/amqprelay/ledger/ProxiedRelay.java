package io.amqprelay.ledger;

import io.amqprelay.harness.Cli;
import io.amqprelay.harness.ServerPair;
import io.amqprelay.harness.ServerPair.Server;
import io.amqprelay.harness.Site;
import io.amqprelay.harness.proxy.Fault;
import io.amqprelay.harness.proxy.TcpProxy;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;

/**
 * One relay, with a network of its own to each server, and the faults that can be injected into it.
 */
final class ProxiedRelay implements AutoCloseable {
  private final Site site;
  private final ServerPair servers;
  private final ConsumerUnderTest subject;
  private final TcpProxy toBroker;
  private final TcpProxy toCouch;
  private final List<DeliveryRecorder> connections = new CopyOnWriteArrayList<>();
  private ConsumerUnderTest.Running running;

  ProxiedRelay(Site site, ConsumerUnderTest subject, Map<String, QueueHistory> histories) {
    this.site = site;
    this.servers = site.servers();
    this.subject = subject;
    toBroker = TcpProxy.to("127.0.0.1", servers.amqpPort());
    toCouch = TcpProxy.to("127.0.0.1", servers.couchPort());
    toBroker.observe(
        () -> {
          DeliveryRecorder connection = new DeliveryRecorder(histories);
          connections.add(connection);
          return connection;
        });
    start();
  }

  /** The relay's open connections to the broker. */
  List<DeliveryRecorder> connections() {
    connections.removeIf(connection -> !connection.isOpen());
    return List.copyOf(connections);
  }

  /** Returns once the fault is in effect. Closing it returns once the fault is over. */
  Fault inject(FaultType type) {
    return switch (type) {
      case KILL_RELAY -> {
        running.kill().run();
        yield this::start;
      }
      case KILL_RABBITMQ -> kill(Server.RABBITMQ);
      case KILL_COUCHDB -> kill(Server.COUCHDB);
      case CUT_RABBITMQ -> toBroker.refuse();
      case CUT_COUCHDB -> toCouch.refuse();
      case STALL_RABBITMQ -> toBroker.stall();
      case STALL_COUCHDB -> toCouch.stall();
    };
  }

  /** The command line, on this relay's network. */
  Cli cli() {
    return site.cli()
        .withEnv("AMQP_URL", servers.amqpUrl(toBroker.port()))
        .withEnv("COUCHDB_URL", servers.couchUrl(toCouch.port()));
  }

  void stop() {
    running.stop().run();
  }

  private void start() {
    running =
        subject.start(site, servers.amqpUrl(toBroker.port()), servers.couchUrl(toCouch.port()));
  }

  private Fault kill(Server server) {
    servers.kill(server);
    return () -> servers.startAgain(server);
  }

  @Override
  public void close() {
    running.kill().run();
    toBroker.close();
    toCouch.close();
  }
}
