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
        "オーダー4711|オ ー ダ ー 4711",
        "ユーザーID|ユ ー ザ ー id",
        "ｺｰﾄﾞｰ7|コ ー ド ー 7",
        "Заказ №4711|заказ no 4711",
        "Acme™ kettle|acme tm kettle",
        "Nº4711|n o 4711",
        "₨500 4711½ Acme²|rs 500 4711 1 2 acme 2",
        "CO₂|co2",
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
