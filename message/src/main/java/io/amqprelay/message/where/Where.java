package io.amqprelay.message.where;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.databind.JsonNode;
import io.amqprelay.message.json.ConfigException;
import io.amqprelay.message.json.Fields;
import io.amqprelay.message.json.Json;
import io.amqprelay.message.path.FieldTree;
import java.io.IOException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A compiled {@code where}. Immutable; those that were written alike are equal. */
public final class Where {
  public static final Where ALL = new Where("", null);

  /** For the bodies to {@link #judge}. Its parsers stop reading a string once it is too long. */
  public static final JsonFactory PARSERS = Json.bodyParsers(CelValueReader.MAX_CHARACTERS);

  private final String written;
  private final @Nullable CelCondition condition;

  private Where(String written, @Nullable CelCondition condition) {
    this.written = written;
    this.condition = condition;
  }

  /**
   * Null and blank text match everything.
   *
   * @throws ConfigException starting with {@code key}, and naming the position of a mistake
   */
  public static Where parse(@Nullable String text, String key) {
    return text == null || text.isBlank()
        ? ALL
        : new Where(text, CelCondition.compile(Fields.checkText(text, key), key));
  }

  public boolean isAll() {
    return condition == null;
  }

  /** Whether the expression names this variable, such as {@code properties}. */
  public boolean reads(String variable) {
    return condition != null && condition.reads(variable);
  }

  /** Whether the expression may name a variable other than the body. */
  public boolean readsEnvelope() {
    return condition != null && condition.readsEnvelope();
  }

  /** Adds the parts of a body that it reads. */
  public void addFieldsTo(FieldTree body) {
    if (condition != null) {
      condition.addFieldsTo(body);
    }
  }

  /** Texts that every matching message has as values of its body, properties or routing key. */
  public List<String> requiredValues() {
    return condition == null ? List.of() : condition.requiredValues();
  }

  public boolean readsBody() {
    return condition != null && condition.readsBody();
  }

  /**
   * Judges a message whose body is JSON. Only the fields that the expression names are kept.
   *
   * @param envelope a stored document, or its fields other than the body
   * @param body a parser before or on its first token, which is closed
   * @throws IOException if it does not hold exactly one JSON value
   */
  public Verdict judge(JsonNode envelope, JsonParser body) throws IOException {
    try (body) {
      return condition == null ? Verdict.MATCH : condition.judge(envelope, body);
    }
  }

  /**
   * Judges a message whose body is not JSON, or is not {@linkplain #readsBody read}.
   *
   * @param body null if there is no text
   */
  public Verdict judgeText(JsonNode envelope, @Nullable String body) {
    return condition == null
        ? Verdict.MATCH
        : condition.judgeText(envelope, body, "the body is not JSON");
  }

  /** Judges a message whose body cannot be read. It fails with this reason if it needs the body. */
  public Verdict judgeWithoutBody(JsonNode envelope, String why) {
    return condition == null ? Verdict.MATCH : condition.judgeText(envelope, null, why);
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof Where where && written.equals(where.written);
  }

  @Override
  public int hashCode() {
    return written.hashCode();
  }

  /** The expression as it was written. */
  @Override
  public String toString() {
    return written;
  }
}
