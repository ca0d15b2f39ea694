package io.amqprelay.commands.cli;

import picocli.AutoComplete;
import picocli.CommandLine.Command;

/** The command {@code completion}. */
@Command(
    description = "Prints the script that completes commands and options in bash and zsh.",
    mixinStandardHelpOptions = true,
    footerHeading = "%nExample:%n",
    footer = "  source <(amqp-relay completion)")
final class CompletionCommand implements Runnable {
  @Override
  public void run() {
    System.out.print(AutoComplete.bash("amqp-relay", Main.withAllCommands()));
  }
}
