package io.amqprelay.message.body;

import static org.assertj.core.api.Assertions.assertThat;

import io.amqprelay.message.filter.Filter;
import io.amqprelay.message.json.StrictText;
import java.nio.charset.Charset;
import java.util.HexFormat;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class BodyTextTest {
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          4a6f73c3a9 | UTF-8      | José
          efbfbd     | UTF-8      | \ufffd
          4a6f73e9   | UTF-8      |
          c0af       | UTF-8      |
          eda080     | UTF-8      |
          eda080     | CESU-8     |
          4a6f73e9   | ISO-8859-1 | José
          4a00e900   | UTF-16LE   | Jé
          4a00e9     | UTF-16LE   |
          """)
  void bytesAreTextOnlyIfAllOfThemAreValid(String hex, Charset charset, String text) {
    assertThat(StrictText.decode(HexFormat.of().parseHex(hex), charset)).isEqualTo(text);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          UTF-8          |                                      |          | true
          UTF-8          | application/json; charset=unknown    |          | true
          ISO-8859-1     | application/json; charset=ISO-8859-1 |          | true
          ISO-8859-1     | application/json                     | latin1   | true
          ISO-8859-1     | application/json                     |          | false
          UTF-8          | application/json; charset=latin1     | utf-8    | false
          UTF-16LE       |                                      | utf-16le | true
          UTF-16LE       | application/json                     |          | false
          UTF-16         | application/json; charset="utf-16"   |          | true
          x-UTF-16LE-BOM | application/json; charset=utf-16le   |          | true
          """)
  void aFilterReadsABodyInTheCharsetThatItsMessageNames(
      Charset sentIn, String type, String encoding, boolean matches) {
    byte[] body = "{\"name\":\"José\"}".getBytes(sentIn);
    var filter = Filter.parse("name=josé", "filter");
    assertThat(new BodyText(ContentType.of(type, encoding), body).judge(filter).matches())
        .isEqualTo(matches);
  }
}
