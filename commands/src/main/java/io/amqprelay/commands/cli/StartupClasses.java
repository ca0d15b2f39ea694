package io.amqprelay.commands.cli;

import java.io.IOException;
import java.util.List;
import java.util.zip.ZipEntry;
import java.util.zip.ZipFile;

/**
 * Prints, for {@code bin/archive-classes}, the names of a jar's classes that a start may need. The
 * libraries of optional parts are left out.
 */
public final class StartupClasses {
  private static final List<String> PACKAGES =
      List.of(
          "io/amqprelay/",
          "picocli/",
          "com/fasterxml/jackson/",
          "com/googlecode/jsonrpc4j/",
          "com/rabbitmq/",
          "org/apache/http/",
          "org/ektorp/",
          "org/slf4j/",
          "ch/qos/logback/");

  private StartupClasses() {}

  public static void main(String[] args) throws IOException {
    try (ZipFile jar = new ZipFile(args[0])) {
      jar.stream()
          .map(ZipEntry::getName)
          .filter(name -> name.endsWith(".class") && PACKAGES.stream().anyMatch(name::startsWith))
          .forEach(name -> System.out.println(name.substring(0, name.lastIndexOf('.'))));
    }
  }
}
