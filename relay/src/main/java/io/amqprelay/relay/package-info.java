/**
 * The engine. {@link io.amqprelay.relay.Relay} runs it, and is all that other modules need of it.
 */
@NullMarked
package io.amqprelay.relay;

import org.jspecify.annotations.NullMarked;
