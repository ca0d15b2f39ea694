package io.amqprelay.commands.cli;

import com.fasterxml.jackson.databind.JsonNode;
import io.amqprelay.client.connect.ServerException;
import io.amqprelay.commands.log.LogLine;
import java.util.function.Supplier;
import picocli.CommandLine.Option;

/** Prints results: as a table, or as JSON. */
final class ResultPrinter {
  @Option(names = "--json-output", order = 70, description = "Print JSON in place of a table.")
  boolean json;

  /** One line on the standard error. */
  static void note(String text) {
    System.err.println("amqp-relay: " + LogLine.plain(text));
  }

  void print(JsonNode data, Supplier<String> forPeople) {
    System.out.print(json ? data + "\n" : forPeople.get());
    if (System.out.checkError()) {
      throw new ServerException("the output is closed");
    }
  }
}
