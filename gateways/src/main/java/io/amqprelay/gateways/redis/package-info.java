/**
 * Redis pub/sub in both directions, on the lead relay. It alone uses Lettuce; of the product, it
 * uses the plugin interface and the config helpers.
 */
@NullMarked
package io.amqprelay.gateways.redis;

import org.jspecify.annotations.NullMarked;
