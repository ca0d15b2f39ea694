/** The command line: a class for each subcommand, and what they share. */
@NullMarked
package io.amqprelay.commands.cli;

import org.jspecify.annotations.NullMarked;
