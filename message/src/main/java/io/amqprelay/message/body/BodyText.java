package io.amqprelay.message.body;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.databind.JsonNode;
import io.amqprelay.message.drop.RemainingPaths;
import io.amqprelay.message.filter.Filter;
import io.amqprelay.message.json.Json;
import io.amqprelay.message.json.StrictText;
import io.amqprelay.message.path.FieldTree;
import io.amqprelay.message.where.Verdict;
import io.amqprelay.message.where.Where;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.io.PushbackReader;
import java.io.Reader;
import java.io.UncheckedIOException;
import java.nio.charset.CharacterCodingException;
import java.nio.charset.Charset;
import java.util.Arrays;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * A body as conditions and templates read it: text in the charset that its content type names,
 * which may be JSON. Not thread-safe.
 */
public final class BodyText {
  /** A larger body is never held as one string. */
  public static final int STRING_BYTES = 4 << 20;

  private static final int PART_CHARACTERS = 2 << 10;
  private static final byte[] BOM = "\ufeff".getBytes(UTF_8);

  /** Bytes that can be read more than once, such as an attachment. */
  public interface Source {
    <T> T read(StreamFunction<T> reader) throws IOException;
  }

  /** Makes something of a stream, and leaves closing it to the caller. */
  public interface StreamFunction<T> {
    T apply(InputStream bytes) throws IOException;
  }

  /** Makes something of JSON. */
  public interface ParserFunction<T> {
    T apply(JsonParser json) throws IOException;
  }

  private final ContentType type;
  private final Source source;

  /** Empty if the body is only read as a stream. */
  private final byte[] bytes;

  private final boolean held;
  private @Nullable String string;
  private boolean decoded;

  public BodyText(ContentType type, byte[] bytes) {
    this.type = type;
    this.bytes = bytes;
    held = true;
    source =
        new Source() {
          @Override
          public <T> T read(StreamFunction<T> reader) throws IOException {
            return reader.apply(new ByteArrayInputStream(bytes));
          }
        };
  }

  /** A body of over {@link #STRING_BYTES}, which can only be judged. */
  public BodyText(ContentType type, Source source) {
    this.type = type;
    this.source = source;
    bytes = new byte[0];
    held = false;
  }

  public ContentType type() {
    return type;
  }

  public byte[] bytes() {
    return bytes;
  }

  /** Whether it is held in memory, and has at most so many bytes. */
  public boolean isWithin(int most) {
    return held && bytes.length <= most;
  }

  /** Its first bytes, up to so many. */
  byte[] start(int most) {
    try {
      return source.read(in -> in.readNBytes(most));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Null if the bytes are not text, or too many. */
  public @Nullable String string() {
    if (!decoded) {
      string =
          held && bytes.length <= STRING_BYTES ? StrictText.decode(bytes, type.charset()) : null;
      decoded = true;
    }
    return string;
  }

  /** Judges the body alone, and not the filter's dates. It fails on a body that is not JSON. */
  public Verdict judge(Filter filter) {
    return parse(
        Json.BODIES,
        json -> Verdict.of(filter.matchesBody(json)),
        notJson ->
            new Verdict(
                false,
                "the filter cannot judge a body that is not JSON" + whereNotJson(notJson),
                0));
  }

  /** The expression sees a body that is not JSON as its {@link #string}. */
  public Verdict judge(Where where, JsonNode envelope) {
    return parse(
        Where.PARSERS,
        json -> {
          JsonToken first = json.nextToken();
          return first != null && (first.isStructStart() || type.claimsJson())
              ? where.judge(envelope, json)
              : where.judgeText(envelope, string());
        },
        notJson -> where.judgeText(envelope, string()));
  }

  public boolean isJson() {
    return judge(Filter.ALL).matches();
  }

  /** Gives a new parser to {@code judge}, and a failure of the parser to {@code notJson}. */
  public <T> T parse(
      JsonFactory parsers, ParserFunction<T> judge, Function<IOException, T> notJson) {
    String text = string();
    if (text == null) {
      return parseStream(parsers, UnaryOperator.identity(), judge, notJson);
    }
    try (JsonParser json = parsers.createParser(StrictText.withoutByteOrderMark(text))) {
      return judge.apply(json);
    } catch (IOException e) {
      return notJson.apply(e);
    }
  }

  /** Parses JSON whose strings may have any length, since a handler takes the long ones. */
  public <T> T parseShortened(
      LongStrings.Handler handler, ParserFunction<T> judge, Function<IOException, T> notJson) {
    return isWithin(LongStrings.CHARACTERS)
        ? parse(Where.PARSERS, judge, notJson)
        : parseStream(Where.PARSERS, text -> new LongStrings(text, handler), judge, notJson);
  }

  private <T> T parseStream(
      JsonFactory parsers,
      UnaryOperator<Reader> through,
      ParserFunction<T> judge,
      Function<IOException, T> notJson) {
    try {
      return source.read(
          in -> {
            // Caught in here, so that the source does not take it for a failure of its own.
            try (JsonParser json = parsers.createParser(through.apply(reader(in)))) {
              return judge.apply(json);
            } catch (JsonProcessingException | CharacterCodingException e) {
              return notJson.apply(e);
            }
          });
    } catch (IOException e) {
      return notJson.apply(e);
    }
  }

  /**
   * Hands over the text in short parts. Returns false, and stops, if {@code each} does or the bytes
   * turn out not to be text.
   */
  public boolean forEachPart(Predicate<String> each) {
    try {
      return source.read(
          in -> {
            char[] part = new char[PART_CHARACTERS];
            try {
              Reader text = reader(in);
              for (int read = text.read(part); read >= 0; read = text.read(part)) {
                if (!each.test(new String(part, 0, read))) {
                  return false;
                }
              }
              return true;
            } catch (CharacterCodingException e) {
              return false;
            }
          });
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** The same bytes as text in another charset. */
  BodyText in(Charset charset) {
    ContentType other = new ContentType("text/plain; charset=" + charset.name());
    return held ? new BodyText(other, bytes) : new BodyText(other, source);
  }

  /**
   * A body with only these fields, of which conditions on them say the same; this body if it is no
   * JSON object or list.
   */
  public BodyText only(FieldTree fields) {
    return parse(
        Json.BODIES,
        json -> {
          JsonToken first = json.nextToken();
          if (first == null || !first.isStructStart()) {
            return this;
          }
          ByteArrayOutputStream part = new ByteArrayOutputStream();
          try (JsonGenerator copy = Json.MAPPER.createGenerator(part)) {
            fields.copy(json, copy);
          }
          return json.nextToken() == null
              ? new BodyText(ContentType.JSON, part.toByteArray())
              : this;
        },
        notJson -> this);
  }

  /** The text without a byte order mark. It fails on bytes that are not text in the charset. */
  private Reader reader(InputStream in) throws IOException {
    PushbackReader text =
        new PushbackReader(new InputStreamReader(in, type.charset().newDecoder()));
    int first = text.read();
    if (first >= 0 && first != '\ufeff') {
      text.unread(first);
    }
    return text;
  }

  /**
   * The text in UTF-8 with no byte order mark; empty if it cannot be JSON. UTF-8 is not copied,
   * since it may be large.
   */
  public byte[] jsonInUtf8() {
    Charset charset = type.charset();
    byte[] json;
    if (!charset.equals(UTF_8)) {
      json =
          StrictText.withoutByteOrderMark(requireNonNullElse(StrictText.decode(bytes, charset), ""))
              .getBytes(UTF_8);
    } else if (startsWith(BOM)) {
      json = Arrays.copyOfRange(bytes, BOM.length, bytes.length);
    } else {
      json = bytes;
    }
    // From any other start Jackson would guess an encoding that the message does not name.
    return json.length > 0 && json[0] > 0 && (json.length == 1 || json[1] != 0)
        ? json
        : new byte[0];
  }

  private boolean startsWith(byte[] start) {
    return Arrays.equals(bytes, 0, Math.min(bytes.length, start.length), start, 0, start.length);
  }

  /**
   * The bytes without the dropped values, in the same charset; the same array if there are none.
   *
   * @throws IOException if it is not a JSON object or list; the text says where, and quotes nothing
   */
  @SuppressWarnings("ReferenceEquality")
  public byte[] without(RemainingPaths dropped) throws IOException {
    Charset charset = type.charset();
    try {
      if (!charset.canEncode()) {
        throw new IOException("Java cannot write " + charset);
      }
      byte[] json = jsonInUtf8();
      byte[] rest = dropped.removeFrom(json);
      if (rest == json) {
        return bytes;
      }
      String mark =
          startsWith("\ufeff".getBytes(charset)) && charset.newEncoder().canEncode('\ufeff')
              ? "\ufeff"
              : "";
      return charset.equals(UTF_8) && mark.isEmpty()
          ? rest
          : (mark + new String(rest, UTF_8)).getBytes(charset);
    } catch (IOException notJson) {
      throw new IOException("it is not a JSON object or list" + whereNotJson(notJson), notJson);
    }
  }

  /** Words to follow "not JSON". They quote nothing, since a reason is logged. */
  private String whereNotJson(IOException notJson) {
    if (held && bytes.length == 0) {
      return ": it is empty";
    }
    // UTF-16 text is valid UTF-8 too, with a NUL in its first character.
    boolean hasNul = held && (bytes[0] == 0 || (bytes.length > 1 && bytes[1] == 0));
    return notJson instanceof JsonProcessingException e && !hasNul
        ? Json.position(e.getLocation())
        : " in " + type.charset() + "; the content type must name any other charset";
  }
}
