/** The words of a text, as searches and the index see them. No I/O. */
@NullMarked
package io.amqprelay.message.words;

import org.jspecify.annotations.NullMarked;
