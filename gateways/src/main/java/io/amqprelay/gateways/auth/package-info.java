/** API keys and their rights, which the HTTP routes and the gateways both check. */
@NullMarked
package io.amqprelay.gateways.auth;

import org.jspecify.annotations.NullMarked;
