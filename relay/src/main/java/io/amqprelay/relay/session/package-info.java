/** The connections that the listeners share, and the election of the leader on them. */
@NullMarked
package io.amqprelay.relay.session;

import org.jspecify.annotations.NullMarked;
