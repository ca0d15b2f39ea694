package io.amqprelay.gateways.simplepubsub;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.amqprelay.gateways.Address;
import io.amqprelay.gateways.plugin.Gateway;
import io.amqprelay.gateways.plugin.Handle;
import io.amqprelay.gateways.plugin.Running;
import io.amqprelay.gateways.tcp.PubSubHandler;
import io.amqprelay.gateways.tcp.TcpServer;
import io.amqprelay.message.json.Fields;
import java.io.IOException;

/** The gateway {@code simple-pubsub}. */
public final class SimplePubsubGateway implements Gateway {
  private static final int PORT = 9912;

  @Override
  public String name() {
    return "simple-pubsub";
  }

  @Override
  public Running start(ObjectNode options, Handle relay) throws IOException {
    var fields = new Fields(options, "gateways." + name());
    Address listen = Address.read(fields, "listen", PORT);
    fields.refuseUnknown();
    return TcpServer.start(name(), listen, new LineCodec(), relay, PubSubHandler::new);
  }
}
