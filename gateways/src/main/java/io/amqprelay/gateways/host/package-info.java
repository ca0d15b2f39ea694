/**
 * Runs the gateways that the config document names, and gives each its handle on the relay. It
 * knows RabbitMQ and CouchDB, and no gateway's protocol.
 */
@NullMarked
package io.amqprelay.gateways.host;

import org.jspecify.annotations.NullMarked;
