package io.amqprelay.gateways.miniojn;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.amqprelay.gateways.Address;
import io.amqprelay.gateways.plugin.Gateway;
import io.amqprelay.gateways.plugin.Handle;
import io.amqprelay.gateways.plugin.Running;
import io.amqprelay.gateways.tcp.TcpServer;
import io.amqprelay.message.json.Fields;
import java.io.IOException;

/** The gateway {@code miniojn-names}. */
public final class NamesGateway implements Gateway {
  @Override
  public String name() {
    return "miniojn-names";
  }

  @Override
  public Running start(ObjectNode options, Handle relay) throws IOException {
    var fields = new Fields(options, "gateways." + name());
    Address listen = Address.read(fields, "listen", NameServer.PORT);
    fields.refuseUnknown();
    return TcpServer.start(
        name(), listen, NameServer.CODEC, relay, server -> new NameServer(relay.settings()));
  }
}
