/** Makes periods in time, drops those that have expired, and says what is on disk. */
@NullMarked
package io.amqprelay.store.retention;

import org.jspecify.annotations.NullMarked;
