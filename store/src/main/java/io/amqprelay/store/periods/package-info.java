/**
 * The databases into which retention splits a message database by time: their names, the list of
 * them, and their creation. The decisions are pure functions of {@link
 * io.amqprelay.store.periods.PeriodList}; nothing here deletes.
 */
@NullMarked
package io.amqprelay.store.periods;

import org.jspecify.annotations.NullMarked;
