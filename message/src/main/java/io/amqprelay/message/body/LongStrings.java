package io.amqprelay.message.body;

import com.fasterxml.jackson.core.JsonParseException;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.io.JsonStringEncoder;
import io.amqprelay.message.json.Json;
import java.io.IOException;
import java.io.Reader;

/**
 * JSON text in which each long string is replaced by a short one, since Jackson holds a string
 * whole. Not thread-safe.
 */
public final class LongStrings extends Reader {
  /** A string that is written with so many characters is long. */
  static final int CHARACTERS = 64 << 10;

  private static final int BUFFER = 8 << 10;

  /** Takes the long strings, one after the other. */
  public interface Handler {
    /** Gets the next part of a string, with its escapes decoded. */
    void add(String part);

    /** Ends the string, and gives what stands for it. */
    String end();
  }

  private final Reader json;
  private final Handler handler;
  private final char[] input = new char[BUFFER];
  private int inputAt;
  private int inputEnd;
  private final StringBuilder output = new StringBuilder();
  private int outputAt;

  LongStrings(Reader json, Handler handler) {
    this.json = json;
    this.handler = handler;
  }

  @Override
  public int read(char[] into, int offset, int most) throws IOException {
    if (outputAt == output.length()) {
      output.setLength(0);
      outputAt = 0;
      while (output.length() < BUFFER && hasNext()) {
        if (copy() == '"') {
          copyString();
        }
      }
    }
    int length = Math.min(most, output.length() - outputAt);
    output.getChars(outputAt, outputAt + length, into, offset);
    outputAt += length;
    return output.isEmpty() ? -1 : length;
  }

  /** Copies what follows an opening quote, up to and with the closing one. */
  private void copyString() throws IOException {
    int start = output.length();
    boolean isLong = false;
    for (char character = copy(); character != '"'; character = copy()) {
      if (character == '\\' && copy() == 'u') {
        for (int digit = 0; digit < 4; digit++) {
          copy();
        }
      }
      if (output.length() - start >= CHARACTERS) {
        isLong = true;
        output.append('"');
        handOver(start);
      }
    }
    if (isLong) {
      handOver(start);
      JsonStringEncoder.getInstance().quoteAsString(handler.end(), output);
      output.append('"');
    }
  }

  /** Takes the string at the output's end away, and leaves its opening quote. */
  private void handOver(int start) throws IOException {
    try (JsonParser part = Json.BODIES.createParser(output.substring(start - 1))) {
      part.nextToken();
      handler.add(part.getText());
    }
    output.setLength(start);
  }

  private boolean hasNext() throws IOException {
    if (inputAt == inputEnd) {
      inputAt = 0;
      inputEnd = Math.max(0, json.read(input));
    }
    return inputAt < inputEnd;
  }

  private char copy() throws IOException {
    if (!hasNext()) {
      throw new JsonParseException("it ends within a string");
    }
    output.append(input[inputAt]);
    return input[inputAt++];
  }

  @Override
  public void close() throws IOException {
    json.close();
  }
}
