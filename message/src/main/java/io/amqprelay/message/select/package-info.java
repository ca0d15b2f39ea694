/** Which stored messages are meant: by feed, id, date, words, values and conditions. No I/O. */
@NullMarked
package io.amqprelay.message.select;

import org.jspecify.annotations.NullMarked;
