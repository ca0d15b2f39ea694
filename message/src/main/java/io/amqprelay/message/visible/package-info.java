/** Cuts a stored document down to what a reader with a token may see. No I/O. */
@NullMarked
package io.amqprelay.message.visible;

import org.jspecify.annotations.NullMarked;
