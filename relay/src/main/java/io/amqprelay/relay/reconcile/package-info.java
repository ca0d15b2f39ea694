/** Makes the listeners that run match the config document. */
@NullMarked
package io.amqprelay.relay.reconcile;

import org.jspecify.annotations.NullMarked;
