package io.amqprelay.gateways.redis;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.amqprelay.client.connect.Environment;
import io.amqprelay.gateways.BuiltInHandle;
import io.amqprelay.gateways.plugin.Gateway;
import io.amqprelay.gateways.plugin.Handle;
import io.amqprelay.gateways.plugin.Running;
import io.amqprelay.message.json.Fields;

/** The gateway {@code redis}. */
public final class RedisGateway implements Gateway {
  @Override
  public String name() {
    return "redis";
  }

  /** Redis gives every subscriber a copy, so two relays would publish each message twice. */
  @Override
  public boolean leadOnly() {
    return true;
  }

  @Override
  public Running start(ObjectNode options, Handle relay) {
    var fields = new Fields(options, "gateways." + name());
    RedisEndpoint endpoint =
        RedisEndpoint.read(
            fields, Environment.PROCESS.secret(RedisEndpoint.PASSWORD_VARIABLE).orElse(null));
    ChannelPatterns patterns = ChannelPatterns.read(fields);
    fields.refuseUnknown();
    relay.report().address(endpoint.toString());
    return new RedisBridge(endpoint, patterns, (BuiltInHandle) relay).start();
  }
}
