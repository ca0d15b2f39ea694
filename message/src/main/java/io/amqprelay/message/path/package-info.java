/** The path syntax that templates and filters share. No I/O. */
@NullMarked
package io.amqprelay.message.path;

import org.jspecify.annotations.NullMarked;
