/** The states of dead letters, in the database {@code <db>-states}. Start at {@code StateLog}. */
@NullMarked
package io.amqprelay.store.states;

import org.jspecify.annotations.NullMarked;
