/**
 * Twins: two copies of one message, written under one id through different nodes of a CouchDB
 * cluster, which both succeeded. The leader deletes the revision that lost. No ack waits for this.
 */
@NullMarked
package io.amqprelay.relay.twins;

import org.jspecify.annotations.NullMarked;
