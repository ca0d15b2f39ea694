/**
 * A relay's hold on the broker: its connections, the lead's lock, and declaring what a spec names.
 */
@NullMarked
package io.amqprelay.relay.session;

import org.jspecify.annotations.NullMarked;
