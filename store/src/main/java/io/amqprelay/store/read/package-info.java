/**
 * Answers queries, from the blocks of each database's index or from its feed view. Start at {@code
 * StoreReader}.
 */
@NullMarked
package io.amqprelay.store.read;

import org.jspecify.annotations.NullMarked;
