/** Joins the relay, its gateways and the HTTP server into the process that {@code run} starts. */
@NullMarked
package io.amqprelay.commands.daemon;

import org.jspecify.annotations.NullMarked;
