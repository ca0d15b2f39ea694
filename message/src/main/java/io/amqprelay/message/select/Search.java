package io.amqprelay.message.select;

import static java.util.Objects.requireNonNullElse;

import io.amqprelay.message.body.BodyValues;
import io.amqprelay.message.json.ConfigException;
import io.amqprelay.message.json.StrictText;
import io.amqprelay.message.where.Verdict;
import io.amqprelay.message.words.Words;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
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
    if (query != null && phrases.isEmpty()) {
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

  Verdict judge(MessageContent message) {
    Progress progress = new Progress(this);
    BodyValues.Kind body = MessageValues.forEach(message, progress);
    if (progress.missing.isEmpty() && progress.lacksValue && body == BodyValues.Kind.LONG_STRING) {
      return new Verdict(false, "its body has a string too long to compare values", 0);
    }
    return Verdict.of(progress.missing.isEmpty() && !progress.lacksValue);
  }

  /** What one message has not shown yet. */
  private static final class Progress implements BodyValues.Visitor {
    final List<Phrase> missing;
    final String text;
    final @Nullable String number;
    boolean lacksValue;

    Progress(Search search) {
      missing = new ArrayList<>(search.phrases);
      lacksValue = search.value != null;
      text = Words.inOneCase(requireNonNullElse(search.value, ""));
      number = lacksValue ? Words.numberIn(text) : null;
    }

    @Override
    public void text(String value) {
      lacksValue = lacksValue && !Words.inOneCase(value).equals(text);
      piece(value);
    }

    @Override
    public void number(String value) {
      lacksValue &= !value.equals(number);
      missing.removeIf(phrase -> value.equals(phrase.number));
      piece(value);
    }

    @Override
    public void piece(String part) {
      if (!missing.isEmpty()) {
        List<String> words = Words.of(part);
        missing.removeIf(phrase -> Collections.indexOfSubList(words, phrase.words) >= 0);
      }
    }
  }
}
