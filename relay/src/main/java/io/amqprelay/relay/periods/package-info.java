/**
 * The databases into which retention splits a message database by time: their names, the list of
 * them, and their creation. Writers and readers both build on it. The decisions are pure functions
 * of {@link io.amqprelay.relay.periods.PeriodList}; nothing here deletes.
 */
@NullMarked
package io.amqprelay.relay.periods;

import org.jspecify.annotations.NullMarked;
