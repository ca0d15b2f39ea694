package io.amqprelay.gateways.tcp;

/** What a {@link TcpServer} does with its clients' requests. Called on the server's thread. */
public interface RequestHandler {
  /** May throw {@link BadInputException}, which ends that connection. */
  void handle(TcpConnection client, Request request);

  default void disconnected(TcpConnection client) {}
}
