/**
 * Follows new messages in the plain database and in every period. Start at {@code StoreFollower}.
 */
@NullMarked
package io.amqprelay.store.follow;

import org.jspecify.annotations.NullMarked;
