package io.amqprelay.gateways.tcp;

/** What a {@link Server} does with its clients' requests. Called on the server's thread. */
public interface Service {
  /** May throw {@link BadInput}, which ends that connection. */
  void handle(Client client, Request request);

  default void left(Client client) {}
}
