package io.amqprelay.harness.proxy;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.SocketException;
import java.net.SocketTimeoutException;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** A fault test proves nothing unless its fault is real. */
class TcpProxyTest {
  private ServerSocket listening;
  private TcpProxy proxy;
  private Socket client;
  private Socket server;

  @BeforeEach
  void start() throws IOException {
    listening = new ServerSocket(0, 5, InetAddress.getLoopbackAddress());
    proxy = TcpProxy.to("127.0.0.1", listening.getLocalPort());
    connect();
  }

  @AfterEach
  void stop() throws IOException {
    proxy.close();
    listening.close();
  }

  @Test
  void aCutResetsBothEndsAndNewConnectionsWork() throws IOException {
    assertThat(proxy.cut()).isEqualTo(1);
    assertThatThrownBy(() -> read(client)).isInstanceOf(SocketException.class);
    assertThatThrownBy(() -> read(server)).isInstanceOf(SocketException.class);
    connect();
  }

  @Test
  void newConnectionsAreResetUntilARefusalEnds() throws IOException {
    try (Fault refused = proxy.refuse()) {
      assertThatThrownBy(() -> read(dial())).isInstanceOf(SocketException.class);
    }
    connect();
  }

  @Test
  void aStallHoldsBytesAndThenDeliversThem() throws IOException {
    try (Fault stalled = proxy.stall()) {
      client.getOutputStream().write(1);
      server.getOutputStream().write(2);
      assertSilent(server);
      assertSilent(client);
    }
    assertThat(read(server)).isEqualTo(1);
    assertThat(read(client)).isEqualTo(2);
  }

  @Test
  void aBlackHoleHidesEvenACloseAndNewConnectionsWork() throws IOException {
    assertThat(proxy.blackHole()).isEqualTo(1);
    client.getOutputStream().write(1);
    client.close();
    assertSilent(server);
    connect();
  }

  private void connect() throws IOException {
    client = dial();
    server = listening.accept();
    client.getOutputStream().write(7);
    server.getOutputStream().write(read(server));
    assertThat(read(client)).isEqualTo(7);
  }

  private Socket dial() throws IOException {
    return new Socket(InetAddress.getLoopbackAddress(), proxy.port());
  }

  private static int read(Socket socket) throws IOException {
    socket.setSoTimeout(10_000);
    return socket.getInputStream().read();
  }

  private static void assertSilent(Socket socket) throws IOException {
    socket.setSoTimeout(100);
    assertThatThrownBy(() -> socket.getInputStream().read())
        .isInstanceOf(SocketTimeoutException.class);
  }
}
