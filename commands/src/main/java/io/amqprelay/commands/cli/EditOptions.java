package io.amqprelay.commands.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.amqprelay.client.connect.Environment;
import io.amqprelay.client.connect.ServerException;
import io.amqprelay.message.body.Body;
import io.amqprelay.message.document.MessageEdit;
import io.amqprelay.message.document.RestoredMessage;
import io.amqprelay.message.json.ConfigException;
import io.amqprelay.message.json.Fields;
import io.amqprelay.message.json.Json;
import io.amqprelay.store.StoredMessage;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.CharBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The change that {@code dead --edit} makes: from its options, or else from the user's editor. */
final class EditOptions {
  private static final Pattern PARTS = Pattern.compile("(?s)(.*?)\r?\n---\r?\n(.*)");

  @Option(
      names = "--body",
      paramLabel = "FILE",
      order = 43,
      description = "With --edit: the new body, or - for the standard input.")
  @Nullable String bodyFile;

  @Option(
      names = "--header",
      paramLabel = "NAME=VALUE",
      order = 44,
      description = "With --edit: set a header to a text; NAME alone removes it. Repeatable.")
  List<String> headers = new ArrayList<>();

  boolean isGiven() {
    return bodyFile != null || !headers.isEmpty();
  }

  MessageEdit of(StoredMessage stored) {
    try {
      RestoredMessage message =
          RestoredMessage.of(stored.document(), stored.attachments(), queue -> true);
      MessageEdit edit = isGiven() ? fromOptions() : fromEditor(message);
      if (edit.isNone()) {
        throw new ConfigException(
            "nothing was changed, so nothing is sent; to send it as it is, use --retry --id "
                + stored.id());
      }
      return edit.checkedFor(message);
    } catch (IOException e) {
      throw new ServerException("cannot edit the message: " + e.getMessage(), e);
    }
  }

  private MessageEdit fromOptions() {
    ObjectNode changed = Json.object();
    headers.stream()
        .map(header -> header.split("=", 2))
        .forEach(
            pair ->
                changed.put(
                    Fields.checkName(pair[0], "--header"), pair.length == 2 ? pair[1] : null));
    return MessageEdit.of(
        Optional.ofNullable(bodyFile).map(file -> InputFile.read(file, "--body", 1 << 20)),
        changed);
  }

  /** The editor gets the headers as JSON, a line of three dashes, and the body. */
  @SuppressWarnings("ByteBufferBackingArray") // The encoder allocates a whole array.
  private static MessageEdit fromEditor(RestoredMessage message) throws IOException {
    Body body = message.content();
    String text = body.decodedFrom() == null ? body.text().string() : null;
    if (text == null) {
      throw new ConfigException(
          "--edit",
          "this body is not text; give the new one with --body FILE, or change headers with --header");
    }
    JsonNode old =
        message.original().properties().get("headers") instanceof ObjectNode own
            ? own
            : Json.object();
    Matcher parts = PARTS.matcher(edited(old.toPrettyString() + "\n---\n" + text));
    if (!parts.matches()
        || !(Json.readCommand(parts.group(1).getBytes(UTF_8)) instanceof ObjectNode now)) {
      throw new ConfigException(
          "--edit",
          "the file must keep its form: the headers as a JSON object, a line ---, and the body");
    }
    ObjectNode changed = now.deepCopy();
    JsonNode asRead = Json.read(Json.bytes(old));
    asRead.forEachEntry(
        (name, value) -> {
          if (value.equals(now.get(name))) {
            changed.remove(name);
          } else if (!now.has(name)) {
            changed.putNull(name);
          }
        });
    // Editors end a file with a line break.
    String newText =
        text.endsWith("\n") ? parts.group(2) : parts.group(2).replaceFirst("\r?\n\\z", "");
    ByteBuffer bytes = body.text().type().charset().newEncoder().encode(CharBuffer.wrap(newText));
    return MessageEdit.of(
        newText.equals(text)
            ? Optional.empty()
            : Optional.of(Arrays.copyOf(bytes.array(), bytes.limit())),
        changed);
  }

  private static String edited(String text) throws IOException {
    String editor =
        Environment.PROCESS
            .variable("VISUAL")
            .or(() -> Environment.PROCESS.variable("EDITOR"))
            .orElseThrow(
                () ->
                    new ConfigException(
                        "--edit", "needs $EDITOR, --body FILE or --header NAME=VALUE"));
    Path file = Files.writeString(Files.createTempFile("dead-letter", ".txt"), text);
    // The variable may have arguments, as in "code --wait".
    try {
      if (new ProcessBuilder("sh", "-c", editor + " \"$1\"", "sh", file.toString())
              .inheritIO()
              .start()
              .onExit()
              .join()
              .exitValue()
          != 0) {
        throw new IOException("the editor failed, so nothing is sent");
      }
      return Files.readString(file);
    } finally {
      Files.delete(file);
    }
  }
}
