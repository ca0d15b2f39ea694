package io.amqprelay.message.spelling;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.MissingNode;
import com.fasterxml.jackson.databind.node.TextNode;
import com.google.common.primitives.Ints;
import io.amqprelay.message.json.Json;
import java.util.Base64;
import org.jspecify.annotations.Nullable;

/**
 * Notes how a JSON text differs from the compact, standard spelling of its value, and makes the
 * text again from the value and that note. Documents hold such notes, so their meaning must never
 * change.
 *
 * <p>A note is a head, or a list of a head and edits. The head is the value's {@link #check}, after
 * {@code py:} if the text starts out as Python writes: a space after each comma and colon, and only
 * ASCII. Each token has two slots, the spaces before it and its own text. An edit is the number of
 * slots since the last edit, and then the slot's text; or true or false, for whether strings have
 * only ASCII from this slot on.
 */
public final class JsonSpelling {
  private static final String PYTHON = "py:";
  private static final int MAX_EDITS = 2_000;
  private static final int MAX_EDITED_CHARACTERS = 64 << 10;

  private JsonSpelling() {}

  /**
   * The note for valid JSON: a missing node if the text is standard, and null if the note would be
   * too long.
   */
  public static @Nullable JsonNode noteOf(String json) {
    boolean python = startsAsPython(json);
    boolean asciiOnly = python;
    ExpectedSpaces spaces = new ExpectedSpaces(python);
    JsonTokens tokens = new JsonTokens(json);
    ArrayNode edits = Json.array();
    int characters = 0;
    int lastEdit = 0;
    for (int slot = 0; slot == 0 || tokens.kind() != JsonTokens.END; slot += 2) {
      tokens.next();
      if (!tokens.hasSpace(spaces.before(tokens))) {
        spaces.expect(tokens, tokens.space());
        edits.add(slot - lastEdit).add(tokens.space());
        characters += tokens.space().length();
        lastEdit = slot;
      }
      if (!tokens.isStandard(asciiOnly)) {
        edits.add(slot + 1 - lastEdit);
        lastEdit = slot + 1;
        if (tokens.isStandard(!asciiOnly)) {
          asciiOnly = !asciiOnly;
          edits.add(asciiOnly);
        } else {
          edits.add(tokens.text());
          characters += tokens.text().length();
        }
      }
      if (edits.size() > 2 * MAX_EDITS || characters > MAX_EDITED_CHARACTERS) {
        return null;
      }
    }
    if (!python && edits.isEmpty()) {
      return MissingNode.getInstance();
    }
    String head = (python ? PYTHON : "") + check(tokens);
    return edits.isEmpty() ? TextNode.valueOf(head) : edits.insert(0, head);
  }

  private static boolean startsAsPython(String json) {
    JsonTokens tokens = new JsonTokens(json);
    while (tokens.next() != JsonTokens.END) {
      if (tokens.previousKind() == ',' || tokens.previousKind() == ':') {
        return tokens.hasSpace(" ");
      }
    }
    return false;
  }

  /**
   * The text that a note was made of; null if it was made of another value.
   *
   * @param json the value, as valid JSON in any spelling
   * @param note a missing node for the standard spelling
   */
  public static @Nullable String restore(String json, JsonNode note) {
    String head = (note.isArray() ? note.path(0) : note).asText();
    boolean asciiOnly = head.startsWith(PYTHON);
    ExpectedSpaces spaces = new ExpectedSpaces(asciiOnly);
    JsonTokens tokens = new JsonTokens(json);
    StringBuilder text = new StringBuilder(json.length());
    int edit = 1;
    int nextEdit = note.path(edit).asInt(-1);
    for (int slot = 0; slot == 0 || slot % 2 == 1 || tokens.kind() != JsonTokens.END; slot++) {
      JsonNode change = MissingNode.getInstance();
      if (slot == nextEdit) {
        change = note.path(edit + 1);
        edit += 2;
        nextEdit += note.path(edit).asInt(-1);
      }
      if (slot % 2 == 0) {
        tokens.next();
        if (change.isTextual()) {
          spaces.expect(tokens, change.textValue());
        }
        text.append(spaces.before(tokens));
      } else {
        asciiOnly = change.isBoolean() ? change.booleanValue() : asciiOnly;
        text.append(change.isTextual() ? change.textValue() : tokens.standard(asciiOnly));
      }
    }
    return note.isMissingNode() || head.endsWith(check(tokens)) ? text.toString() : null;
  }

  /** A short hash of valid JSON's value, the same for each spelling. It exposes an edit. */
  public static String check(String json) {
    JsonTokens tokens = new JsonTokens(json);
    char kind;
    do {
      kind = tokens.next();
    } while (kind != JsonTokens.END);
    return check(tokens);
  }

  private static String check(JsonTokens all) {
    return Base64.getUrlEncoder().withoutPadding().encodeToString(Ints.toByteArray(all.hash()));
  }
}
