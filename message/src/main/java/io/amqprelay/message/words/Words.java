package io.amqprelay.message.words;

import io.amqprelay.message.json.JsonNumber;
import java.math.BigDecimal;
import java.text.Normalizer;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.function.Consumer;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Splits text into words, in one case and one Unicode form. A word is a run of letters, digits and
 * their marks. A symbol such as an emoji is a word, and so is each character of a script that joins
 * its words. The index holds these words, so a change here needs a new version of the index.
 */
public final class Words {
  private static final Set<Character.UnicodeScript> JOINED =
      EnumSet.of(
          Character.UnicodeScript.HAN,
          Character.UnicodeScript.HIRAGANA,
          Character.UnicodeScript.KATAKANA,
          Character.UnicodeScript.HANGUL,
          Character.UnicodeScript.THAI,
          Character.UnicodeScript.LAO,
          Character.UnicodeScript.KHMER,
          Character.UnicodeScript.MYANMAR,
          Character.UnicodeScript.TIBETAN);

  /** Thai is the first of those scripts. */
  private static final int FIRST_JOINED = 0xe00;

  /** Some letters among these, such as the mark of a long vowel, belong to no one script. */
  private static final int FIRST_JAPANESE = 0x3000;

  private static final int LAST_JAPANESE = 0x30ff;

  private static final Pattern NUMBER =
      Pattern.compile("-?(?:0|[1-9][0-9]*+)(?:\\.[0-9]++)?(?:[eE][-+]?[0-9]{1,3})?");

  private Words() {}

  public static List<String> of(String text) {
    List<String> words = new ArrayList<>();
    forEach(text, words::add);
    return words;
  }

  public static void forEach(String text, Consumer<String> word) {
    String plain =
        isAscii(text)
            ? text.toLowerCase(Locale.ROOT)
            : fold(
                Normalizer.normalize(withSignsApart(fold(text)), Normalizer.Form.NFKC)
                    .toUpperCase(Locale.ROOT));
    int start = 0;
    for (int at = 0; at < plain.length(); ) {
      int character = plain.codePointAt(at);
      int next = at + Character.charCount(character);
      boolean alone = character >= 128 && standsAlone(character);
      if (alone || !(Character.isLetterOrDigit(character) || (start < at && isMark(character)))) {
        if (start < at) {
          word.accept(plain.substring(start, at));
        }
        if (alone) {
          word.accept(plain.substring(at, next));
        }
        start = next;
      }
      at = next;
    }
    if (start < plain.length()) {
      word.accept(plain.substring(start));
    }
  }

  /** NFKC spells signs such as those for "number" and "trade mark" with letters or digits. */
  private static String withSignsApart(String text) {
    StringBuilder apart = new StringBuilder(text.length());
    text.codePoints()
        .forEach(
            it -> {
              if (isSign(it)) {
                apart.append(' ').appendCodePoint(it).append(' ');
              } else {
                apart.appendCodePoint(it);
              }
            });
    return apart.toString();
  }

  private static boolean isSign(int character) {
    return switch (Character.getType(character)) {
      case Character.OTHER_SYMBOL, Character.CURRENCY_SYMBOL -> true;
      // A subscript digit belongs to its word, as in a chemical formula.
      case Character.OTHER_NUMBER -> character < '\u2080' || character > '\u2089';
      // The ordinal indicators, which also abbreviate "number".
      default -> character == '\u00aa' || character == '\u00ba';
    };
  }

  /** Whether a text has the same words if it is cut before this character. */
  public static boolean mayCutBefore(char character) {
    return character < 128
        ? !Character.isLetterOrDigit(character)
        : Character.isSpaceChar(character) || Character.isIdeographic(character);
  }

  private static boolean isAscii(String text) {
    for (int i = 0; i < text.length(); i++) {
      if (text.charAt(i) >= 128) {
        return false;
      }
    }
    return true;
  }

  private static boolean standsAlone(int character) {
    return Character.getType(character) == Character.OTHER_SYMBOL
        || (character >= FIRST_JOINED
            && (Character.isLetter(character) || isMark(character))
            && (JOINED.contains(Character.UnicodeScript.of(character))
                || (character >= FIRST_JAPANESE && character <= LAST_JAPANESE)));
  }

  private static boolean isMark(int character) {
    int type = Character.getType(character);
    return type == Character.NON_SPACING_MARK || type == Character.COMBINING_SPACING_MARK;
  }

  /** The same text for each case of a text, and for composed and decomposed accents. */
  public static String inOneCase(String text) {
    return isAscii(text)
        ? text.toLowerCase(Locale.ROOT)
        : Normalizer.normalize(fold(text), Normalizer.Form.NFC);
  }

  private static String fold(String text) {
    StringBuilder folded = new StringBuilder(text.length());
    text.codePoints()
        .forEach(it -> folded.appendCodePoint(Character.toLowerCase(Character.toUpperCase(it))));
    return folded.toString();
  }

  /**
   * One spelling for equal JSON numbers, such as {@code 19.9} for {@code 19.90} and {@code 5} for
   * {@code 5.0}.
   */
  public static String number(String json) {
    String standard = JsonNumber.standard(json);
    return standard.endsWith(".0") ? standard.substring(0, standard.length() - 2) : standard;
  }

  /** The {@link #number} that a text spells; null if it is no JSON number. */
  public static @Nullable String numberIn(String text) {
    return NUMBER.matcher(text).matches() ? number(text) : null;
  }

  /** The words that every value has which equals this text, as a string or as a number. */
  public static Set<String> ofEqual(String text) {
    Set<String> words = new HashSet<>(of(text));
    try {
      words.retainAll(of(number(new BigDecimal(text).toString())));
    } catch (NumberFormatException noNumber) {
      // Only a string can equal it.
    }
    return words;
  }
}
