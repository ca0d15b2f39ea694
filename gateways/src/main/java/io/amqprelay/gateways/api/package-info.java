/** The routes for feeds, rejected messages and commands, with their description and the page. */
@NullMarked
package io.amqprelay.gateways.api;

import org.jspecify.annotations.NullMarked;
