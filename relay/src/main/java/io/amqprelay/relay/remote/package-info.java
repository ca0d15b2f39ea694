/** What talking to any server takes: its address, trust, failures, and patience. */
@NullMarked
package io.amqprelay.relay.remote;

import org.jspecify.annotations.NullMarked;
