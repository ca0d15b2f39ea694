package io.amqprelay.message.select;

import io.amqprelay.message.body.BodyValues;
import io.amqprelay.message.words.Words;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** What one message has not shown yet of a search. It holds only the last few words. */
final class SearchProgress implements BodyValues.Visitor {
  private final Search search;
  private final List<Search.Phrase> missing;
  private final String text;
  private final @Nullable String number;
  private boolean lacksValue;

  /** A ring of the present value's last words, as long as the longest phrase. */
  private final String[] last;

  private long words;

  SearchProgress(Search search) {
    this.search = search;
    missing = new ArrayList<>(search.phrases());
    lacksValue = search.value() != null;
    text = search.value() == null ? "" : Words.inOneCase(search.value());
    number = lacksValue ? Words.numberIn(text) : null;
    last = new String[missing.stream().mapToInt(it -> it.words().size()).max().orElse(0)];
  }

  boolean hasAll() {
    return missing.isEmpty() && !lacksValue;
  }

  @Override
  public void text(String value) {
    lacksValue = lacksValue && !Words.inOneCase(value).equals(text);
    piece(value, true);
  }

  @Override
  public void number(String value) {
    lacksValue &= !value.equals(number);
    missing.removeIf(phrase -> value.equals(phrase.number()));
    piece(value, true);
  }

  @Override
  public void piece(String part, boolean isFirst) {
    words = isFirst ? 0 : words;
    if (!missing.isEmpty()) {
      Words.forEach(part, this::word);
    }
  }

  private void word(String word) {
    last[(int) (words++ % last.length)] = word;
    missing.removeIf(this::hasJustEnded);
  }

  private boolean hasJustEnded(Search.Phrase phrase) {
    int length = phrase.words().size();
    for (int back = 1; back <= length; back++) {
      if (back > words
          || !phrase
              .words()
              .get(length - back)
              .equals(last[(int) ((words - back) % last.length)])) {
        return false;
      }
    }
    return true;
  }

  @Override
  public void takeBack() {
    missing.clear();
    missing.addAll(search.phrases());
    lacksValue = search.value() != null;
  }
}
