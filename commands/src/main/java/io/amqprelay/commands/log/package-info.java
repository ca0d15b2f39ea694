/** Logback's set-up, in code: reading a file of settings would slow every start. */
@NullMarked
package io.amqprelay.commands.log;

import org.jspecify.annotations.NullMarked;
