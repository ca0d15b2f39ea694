/** Declares the exchanges, queues and bindings of a spec, and removes those that are left over. */
@NullMarked
package io.amqprelay.relay.topology;

import org.jspecify.annotations.NullMarked;
