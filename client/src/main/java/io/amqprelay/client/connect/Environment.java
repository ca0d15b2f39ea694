package io.amqprelay.client.connect;

import static java.nio.charset.StandardCharsets.UTF_16;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.amqprelay.message.json.ConfigException;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;
import java.nio.charset.Charset;
import java.nio.file.AccessDeniedException;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.Map;
import java.util.Optional;

/** The process's variables, and the secrets that they hold or point to. */
public final class Environment {
  public static final Environment PROCESS = new Environment(System.getenv());

  private static final int FILE_BYTES = 1 << 20;

  private final Map<String, String> variables;

  Environment(Map<String, String> variables) {
    this.variables = variables;
  }

  /**
   * Empty if the variable is unset or empty. A file of variables saved with CRLF leaves a CR in
   * each value.
   */
  public Optional<String> variable(String name) {
    return Optional.ofNullable(variables.get(name))
        .map(value -> value.replaceFirst("\r$", ""))
        .filter(value -> !value.isEmpty());
  }

  /**
   * The variable, or the text of the file that {@code NAME_FILE} names, without a byte order mark
   * or line ends at its end.
   *
   * @throws ConfigException if both are set or the file gives no text; the message never quotes the
   *     secret
   */
  public Optional<String> secret(String name) {
    String fileVariable = name + "_FILE";
    Optional<String> file = variable(fileVariable);
    if (file.isPresent() && variable(name).isPresent()) {
      throw new ConfigException(fileVariable, name + " is set too; keep one");
    }
    return file.map(path -> text(path, fileVariable)).or(() -> variable(name));
  }

  private static String text(String file, String variable) {
    String text;
    try (InputStream in = Files.newInputStream(Path.of(file))) {
      byte[] bytes = in.readNBytes(FILE_BYTES + 1);
      if (bytes.length > FILE_BYTES) {
        throw new ConfigException(variable, file + " has more than 1 MiB");
      }
      // UTF-16's byte order mark starts with FE or FF, which UTF-8 never holds.
      Charset charset = bytes.length > 0 && (bytes[0] & 0xfe) == 0xfe ? UTF_16 : UTF_8;
      text = charset.newDecoder().decode(ByteBuffer.wrap(bytes)).toString();
    } catch (NoSuchFileException | InvalidPathException e) {
      // The value is not quoted: it may be the secret itself, put in the wrong variable.
      throw new ConfigException(variable, "names no file that exists");
    } catch (AccessDeniedException e) {
      throw new ConfigException(variable, "this user may not read " + file);
    } catch (CharacterCodingException e) {
      throw new ConfigException(variable, file + " is not text in UTF-8");
    } catch (IOException e) {
      throw new ConfigException(variable, "cannot be read as a file");
    }
    String secret = text.replaceAll("^\ufeff|(?<![\r\n])[\r\n]++\\z", "");
    if (secret.isBlank()) {
      throw new ConfigException(variable, file + " is empty");
    }
    return secret;
  }
}
