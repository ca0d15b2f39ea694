/**
 * The stored messages. {@link io.amqprelay.store.MessageStore} is the way in, and this package has
 * the values that it takes and gives. The packages below are private to the module, but for {@code
 * open}, which makes stores.
 */
@NullMarked
package io.amqprelay.store;

import org.jspecify.annotations.NullMarked;
