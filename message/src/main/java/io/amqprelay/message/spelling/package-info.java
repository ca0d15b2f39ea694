/**
 * How JSON was spelled beyond its value, so that the sender's text can be made again from a stored
 * value.
 */
@NullMarked
package io.amqprelay.message.spelling;

import org.jspecify.annotations.NullMarked;
