/**
 * The HTTP server, and what holds for every route: keys, limits and errors. It alone touches
 * Javalin and Jetty, and knows no route of its own.
 */
@NullMarked
package io.amqprelay.gateways.http;

import org.jspecify.annotations.NullMarked;
