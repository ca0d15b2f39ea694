/** A command's {@code drop}: the values to remove from a message before it is written. No I/O. */
@NullMarked
package io.amqprelay.message.drop;

import org.jspecify.annotations.NullMarked;
