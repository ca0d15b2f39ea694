/** A listen spec's {@code command}, compiled from its keys. No I/O. */
@NullMarked
package io.amqprelay.message.command;

import org.jspecify.annotations.NullMarked;
