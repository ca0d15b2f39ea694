/**
 * The templates of a listener's command, which make feed names and extra fields from a message.
 * Values stay JSON text, so a large body costs no tree. No I/O.
 */
@NullMarked
package io.amqprelay.message.template;

import org.jspecify.annotations.NullMarked;
