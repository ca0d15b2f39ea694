package io.amqprelay.relay.consume;

import io.amqprelay.message.document.IdAssigner;
import io.amqprelay.relay.configdb.ConfigDocument;
import io.amqprelay.relay.write.DatabaseWriters;

/**
 * What all of a relay's listeners share.
 *
 * @param changed asks for the listeners to be reconciled soon; it never blocks
 */
public record ListenerContext(
    DatabaseWriters writers, ConfigDocument config, IdAssigner ids, Runnable changed) {}
