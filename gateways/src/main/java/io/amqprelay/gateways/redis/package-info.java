/**
 * Redis pub/sub in both directions, on the leader. It alone uses Lettuce; of the product, it uses
 * the built-in handle, the reconnect loop and the config helpers.
 */
@NullMarked
package io.amqprelay.gateways.redis;

import org.jspecify.annotations.NullMarked;
