/**
 * What a gateway is written against: it implements {@link Gateway}, and reaches the relay through a
 * {@link Handle}. The package uses the JDK and Jackson's tree types and nothing else.
 *
 * <p>A gateway compiled against one release runs on every later one. The interfaces that the relay
 * implements ({@link Handle}, {@link KeptSubscribers}, {@link Settings}, {@link Report}, {@link
 * Delivery}, {@link Subscription}) may gain methods.
 */
@NullMarked
package io.amqprelay.gateways.plugin;

import org.jspecify.annotations.NullMarked;
