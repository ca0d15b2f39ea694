package io.amqprelay.relay;

import io.amqprelay.config.Settings;
import io.amqprelay.relay.amqp.Broker;
import io.amqprelay.relay.couch.CouchClient;
import io.amqprelay.relay.couch.Database;
import java.util.function.Function;

/**
 * The servers that a relay or a command works with.
 *
 * @param broker the broker for a config document's settings, which a URL may override
 */
public record Installation(
    CouchClient couch, Database configDb, Function<Settings, Broker> broker) {}
