package io.amqprelay.bench;

import io.amqprelay.harness.Program;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;

/** Another JVM's memory, in millions of bytes. */
final class Memory {
  static final String RESIDENT = "resident";

  private Memory() {}

  static double resident(long pid) {
    return Long.parseLong(output("ps", "-o", "rss=", "-p", "" + pid)) * 1024 / 1e6;
  }

  /** What survives a full collection: the last figure of the histogram's last line, its total. */
  static double liveHeap(long pid) {
    String histogram = output(jdkTool("jcmd"), "" + pid, "GC.class_histogram");
    return Long.parseLong(histogram.substring(histogram.lastIndexOf(' ') + 1)) / 1e6;
  }

  static String jdkTool(String name) {
    return Path.of(System.getProperty("java.home"), "bin", name).toString();
  }

  private static String output(String... command) {
    return Program.run(List.of(command), Map.of()).ok().out().strip();
  }
}
