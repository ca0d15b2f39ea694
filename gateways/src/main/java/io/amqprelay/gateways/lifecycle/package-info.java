/**
 * Loads gateways, starts and stops them as the config document says, and gives each its handle. It
 * joins {@code publish}, {@code live} and {@code durable}, and knows no gateway's protocol.
 */
@NullMarked
package io.amqprelay.gateways.lifecycle;

import org.jspecify.annotations.NullMarked;
