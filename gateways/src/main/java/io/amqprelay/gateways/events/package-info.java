/**
 * The event routes: the gateway {@code http}. It publishes and subscribes through the plugin
 * interface like any other, and reads history from the feeds.
 */
@NullMarked
package io.amqprelay.gateways.events;

import org.jspecify.annotations.NullMarked;
