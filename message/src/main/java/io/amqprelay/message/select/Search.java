package io.amqprelay.message.select;

import static java.util.Objects.requireNonNullElse;

import com.google.common.base.CharMatcher;
import io.amqprelay.message.body.BodyValues;
import io.amqprelay.message.json.ConfigException;
import io.amqprelay.message.json.StrictText;
import io.amqprelay.message.where.Verdict;
import io.amqprelay.message.words.Words;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Words and a value that a message must have anywhere in its {@link MessageValues}.
 *
 * @param phrases each must stand in some value
 * @param value some value must equal it, in any case or as a number; null for any
 * @param requiredWords the words that every matching message has
 */
public record Search(List<Phrase> phrases, @Nullable String value, Set<String> requiredWords) {
  public static final Search NONE = new Search(List.of(), null, Set.of());

  private static final int MAX_CHARACTERS = 4096;
  private static final List<String> PARTLY_READ =
      List.of(WordSet.markOf(BodyValues.Kind.PARTLY_READ));
  private static final List<String> UNKNOWN_CHARSET =
      List.of(WordSet.markOf(BodyValues.Kind.UNKNOWN_CHARSET));

  /**
   * Quoted text, or a run of other characters than spaces. Phones and word processors curl quotes.
   */
  private static final Pattern TERM =
      Pattern.compile(
          "(?U)[\"\u201c\u201d\u201e]([^\"\u201c\u201d\u201e]*)([\"\u201c\u201d\u201e]?)|[^\\s\"\u201c\u201d\u201e]+");

  /**
   * Words that follow one another.
   *
   * @param number the number that the phrase spells, which a JSON number may spell otherwise
   */
  public record Phrase(List<String> words, @Nullable String number) {
    private Collection<String> requiredWords() {
      return number == null ? words : words.stream().filter(Words.of(number)::contains).toList();
    }
  }

  /**
   * Reads words and quoted phrases, and a value. Either may be null.
   *
   * @throws ConfigException starting with the key of the part that is wrong
   */
  public static Search parse(
      @Nullable String query, String queryKey, @Nullable String value, String valueKey) {
    List<Phrase> phrases = new ArrayList<>();
    for (Matcher term = TERM.matcher(checked(requireNonNullElse(query, ""), queryKey));
        term.find(); ) {
      if ("".equals(term.group(2))) {
        throw new ConfigException(queryKey, "has a quote that is not closed");
      }
      String text = requireNonNullElse(term.group(1), term.group());
      List<String> words = Words.of(text);
      if (!words.isEmpty()) {
        phrases.add(new Phrase(words, Words.numberIn(text)));
      }
    }
    if (query != null && query.isBlank()) {
      throw new ConfigException(queryKey, "is empty; give a word, or leave it out");
    } else if (query != null && phrases.isEmpty()) {
      throw new ConfigException(
          queryKey, "has no letter or digit; to find exactly that text, use " + valueKey);
    } else if (value != null && value.isBlank()) {
      throw new ConfigException(valueKey, "is empty; give a value, or leave it out");
    }
    String whole = value == null ? null : checked(value, valueKey);
    Set<String> words = new HashSet<>(whole == null ? Set.of() : Words.ofEqual(whole));
    phrases.forEach(phrase -> words.addAll(phrase.requiredWords()));
    return new Search(List.copyOf(phrases), whole, Set.copyOf(words));
  }

  private static String checked(String text, String key) {
    if (text.length() > MAX_CHARACTERS) {
      throw new ConfigException(key, "is longer than " + MAX_CHARACTERS + " characters");
    }
    return StrictText.withoutByteOrderMark(text).replaceFirst("[\r\n]+$", "");
  }

  public boolean isNone() {
    return phrases.isEmpty() && value == null;
  }

  /**
   * Whether some messages may match, or be unjudged.
   *
   * @param mayHaveWords whether their {@link WordSet} may have all of some words
   */
  public boolean mayBeIn(Predicate<Collection<String>> mayHaveWords) {
    return mayHaveWords.test(requiredWords)
        || mayHaveWords.test(PARTLY_READ)
        || (!isAscii() && mayHaveWords.test(UNKNOWN_CHARSET));
  }

  private boolean isAscii() {
    return Stream.concat(
            Stream.ofNullable(value), phrases.stream().flatMap(it -> it.words.stream()))
        .allMatch(CharMatcher.ascii()::matchesAllOf);
  }

  Verdict judge(MessageContent message) {
    SearchProgress progress = new SearchProgress(this);
    BodyValues.Kind body = MessageValues.forEach(message, progress);
    if (progress.hasAll()) {
      return Verdict.MATCH;
    } else if (body == BodyValues.Kind.PARTLY_READ) {
      return new Verdict(false, "the search cannot read all of the body's JSON", 0);
    }
    return body == BodyValues.Kind.UNKNOWN_CHARSET && !isAscii()
        ? new Verdict(
            false, "the search needs the body's charset, which the content type does not name", 0)
        : Verdict.NO_MATCH;
  }

  /** Whether a message's body is JSON, and it is certain to lack one of these words. */
  static boolean isJsonWithout(Set<String> words, MessageContent message) {
    if (words.isEmpty() || MessageValues.hasUnreadHeaders(message.envelope())) {
      return false;
    }
    List<Phrase> each = words.stream().map(word -> new Phrase(List.of(word), null)).toList();
    SearchProgress progress = new SearchProgress(new Search(each, null, words));
    return MessageValues.forEach(message, progress) == BodyValues.Kind.JSON && !progress.hasAll();
  }
}
