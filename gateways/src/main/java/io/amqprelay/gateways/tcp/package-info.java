/**
 * What the TCP protocols share: a {@link TcpServer} that reads frames and bounds what its clients
 * can make it hold, and a {@link PubSubHandler} that joins those clients to the relay's topics. A
 * protocol is a {@link Codec}. Of the product, this package uses the built-in handle and the memory
 * limiter.
 */
@NullMarked
package io.amqprelay.gateways.tcp;

import org.jspecify.annotations.NullMarked;
