package io.amqprelay.harness.proxy;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;
import javax.net.ServerSocketFactory;
import javax.net.ssl.SSLContext;

/** Forwards TCP from a loopback port to a server, as a network that can fail. Thread-safe. */
public final class TcpProxy implements AutoCloseable {
  private final ServerSocket listening;
  private final List<InetSocketAddress> servers;
  private final ExecutorService threads = Executors.newCachedThreadPool(TcpProxy::daemon);
  private final Set<ProxiedConnection> connections = ConcurrentHashMap.newKeySet();
  private final PauseSwitch toServer = new PauseSwitch();
  private final PauseSwitch toClient = new PauseSwitch();
  private final AtomicInteger refusals = new AtomicInteger();
  private final AtomicInteger accepted = new AtomicInteger();
  private volatile Supplier<TrafficObserver> observers = () -> new TrafficObserver() {};

  private TcpProxy(ServerSocketFactory sockets, String host, List<Integer> ports) {
    servers = ports.stream().map(port -> new InetSocketAddress(host, port)).toList();
    try {
      listening = sockets.createServerSocket(0, 200, InetAddress.getLoopbackAddress());
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    threads.execute(this::accept);
  }

  /** A proxy to the server. While the server is down, the proxy's clients are reset. */
  public static TcpProxy to(String host, int port) {
    return new TcpProxy(ServerSocketFactory.getDefault(), host, List.of(port));
  }

  /** A load balancer with no health checks, which gives each new connection to the next server. */
  public static TcpProxy balancing(String host, List<Integer> ports) {
    return new TcpProxy(ServerSocketFactory.getDefault(), host, ports);
  }

  /** A proxy that speaks TLS to its clients and plain TCP to the server. */
  public static TcpProxy tlsTo(String host, int port, SSLContext identity) {
    return new TcpProxy(identity.getServerSocketFactory(), host, List.of(port));
  }

  /** The port on 127.0.0.1 that clients connect to. */
  public int port() {
    return listening.getLocalPort();
  }

  /** Gives each new connection an observer. */
  public void observe(Supplier<TrafficObserver> observers) {
    this.observers = observers;
  }

  /** How many connections clients have tried so far, refused ones included. */
  public int accepted() {
    return accepted.get();
  }

  /** How many connections are open now. */
  public int open() {
    return connections.size();
  }

  /** Resets every connection at both ends, and returns how many there were. New ones work. */
  public synchronized int cut() {
    List<ProxiedConnection> cut = List.copyOf(connections);
    cut.forEach(ProxiedConnection::reset);
    connections.removeAll(cut);
    return cut.size();
  }

  /**
   * Cuts every connection and resets each new one. The port stays bound, since another process
   * could take a freed one.
   */
  public synchronized Fault refuse() {
    refusals.incrementAndGet();
    cut();
    return refusals::decrementAndGet;
  }

  /** Holds back all bytes, of new connections too. They are delivered when the fault ends. */
  public Fault stall() {
    Fault requests = toServer.pause();
    Fault replies = toClient.pause();
    return () -> {
      requests.close();
      replies.close();
    };
  }

  /** Holds back only what clients send, such as acks. The server's bytes still arrive. */
  public Fault stallTowardsServer() {
    return toServer.pause();
  }

  /**
   * Silences the open connections for ever, as a firewall that forgot them does: neither end gets a
   * byte or a close. New ones work. Returns how many were silenced.
   */
  public int blackHole() {
    List<ProxiedConnection> silenced = List.copyOf(connections);
    silenced.forEach(ProxiedConnection::silence);
    return silenced.size();
  }

  @Override
  public synchronized void close() {
    try {
      listening.close();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    } finally {
      cut();
      threads.shutdownNow();
    }
  }

  private void accept() {
    try {
      while (true) {
        admit(listening.accept());
      }
    } catch (IOException e) {
      if (!listening.isClosed()) {
        throw new UncheckedIOException(e);
      }
    }
  }

  private synchronized void admit(Socket client) {
    InetSocketAddress server = servers.get(accepted.getAndIncrement() % servers.size());
    ProxiedConnection connection =
        new ProxiedConnection(client, observers.get(), connections::remove);
    if (refusals.get() > 0 || listening.isClosed()) {
      connection.reset();
    } else {
      connections.add(connection);
      threads.execute(() -> connection.forward(server, toServer, toClient, threads));
    }
  }

  private static Thread daemon(Runnable work) {
    Thread thread = new Thread(work, "tcp-proxy");
    thread.setDaemon(true);
    return thread;
  }
}
