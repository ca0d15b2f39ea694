package io.amqprelay.gateways.miniojn;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.amqprelay.gateways.Address;
import io.amqprelay.gateways.plugin.Gateway;
import io.amqprelay.gateways.plugin.Handle;
import io.amqprelay.gateways.plugin.Running;
import io.amqprelay.gateways.tcp.Codec;
import io.amqprelay.gateways.tcp.PubSubHandler;
import io.amqprelay.gateways.tcp.TcpServer;
import io.amqprelay.message.json.Fields;
import java.io.IOException;
import java.util.Locale;
import java.util.Optional;

/** The gateway {@code miniojn}. */
public final class MiniOjnGateway implements Gateway {
  private static final int PORT = 20801;

  @Override
  public String name() {
    return "miniojn";
  }

  @Override
  public Running start(ObjectNode options, Handle relay) throws IOException {
    var fields = new Fields(options, "gateways." + name());
    Address listen = Address.read(fields, "listen", PORT);
    Codec codec = codec(fields);
    Optional<NameRegistration> registration = NameRegistration.read(fields, listen, relay.report());
    fields.refuseUnknown();
    Running server = TcpServer.start(name(), listen, codec, relay, PubSubHandler::new);
    registration.ifPresent(NameRegistration::start);
    return () -> {
      registration.ifPresent(NameRegistration::stop);
      server.close();
    };
  }

  private static Codec codec(Fields fields) {
    var length = new LengthPrefix(fields.number("length", 1, LengthPrefix.MOST_DIGITS, 4));
    String encoding = fields.text("encoding");
    return switch (encoding == null ? "json" : encoding.toLowerCase(Locale.ROOT)) {
      case "json" -> new JsonCodec(length);
      case "bytes" -> new BytesCodec(length);
      default -> throw fields.error("encoding", "must be JSON or bytes");
    };
  }
}
