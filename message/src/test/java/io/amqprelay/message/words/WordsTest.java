package io.amqprelay.message.words;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class WordsTest {
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "Jane@Example.test|jane example test",
        "order_4711|order 4711",
        "STRAßE|strasse",
        "Jose\u0301|jos\u00e9",
        "ΟΔΟΣ οδος|οδοσ οδοσ",
        "東京タワーへ|東 京 タ ワ ー へ",
        "हिन्दी भाषा|हिन्दी भाषा",
        "ok👍|ok 👍",
        "ＡＢ１|ab1"
      })
  void wordsAreTheSameInAnyCaseAndForm(String text, String words) {
    assertThat(String.join(" ", Words.of(text))).isEqualTo(words);
  }

  @Test
  void whatEqualsATextHasItsRequiredWords() {
    assertThat(Words.ofEqual("19.90")).containsExactly("19");
    assertThat(Words.ofEqual("4711")).containsExactly("4711");
    assertThat(Words.ofEqual("1e3")).isEmpty();
  }
}
