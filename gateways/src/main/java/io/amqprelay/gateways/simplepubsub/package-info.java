/** simple_pubsub: one JSON object a line, over TCP. It is a codec on the shared TCP server. */
@NullMarked
package io.amqprelay.gateways.simplepubsub;

import org.jspecify.annotations.NullMarked;
