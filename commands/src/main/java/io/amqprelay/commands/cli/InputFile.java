package io.amqprelay.commands.cli;

import io.amqprelay.message.json.ConfigException;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;

/** A file that an argument names, or the standard input for {@code -}. */
final class InputFile {
  private InputFile() {}

  /** Reads at most {@code limit} bytes; more is an error that names {@code option}. */
  static byte[] read(String file, String option, int limit) {
    byte[] bytes = stream(file, option, in -> in.readNBytes(limit + 1));
    if (bytes.length > limit) {
      throw new ConfigException(option, file + " has more than " + (limit >> 20) + " MiB");
    }
    return bytes;
  }

  /** Makes something of a file's bytes. */
  interface Reading<T> {
    T from(InputStream in) throws IOException;
  }

  /** A failure to read is an error that names {@code option}. */
  static <T> T stream(String file, String option, Reading<T> reading) {
    try (InputStream in = file.equals("-") ? System.in : Files.newInputStream(Path.of(file))) {
      return reading.from(in);
    } catch (NoSuchFileException e) {
      throw new ConfigException(option, "there is no file " + file);
    } catch (IOException e) {
      throw new ConfigException(option, "cannot read " + file + ": " + e.getMessage());
    }
  }
}
