package io.amqprelay.message.document;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.core.io.NumberOutput;
import java.math.BigInteger;
import java.util.List;
import net.jqwik.api.Assume;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import org.junit.jupiter.api.Test;

class JsonFidelityTest {
  private static void assertFit(JsonFidelity fit, String... texts) {
    assertThat(List.of(texts))
        .allSatisfy(text -> assertThat(JsonFidelity.of(text)).as(text).isEqualTo(fit));
  }

  @Test
  void whatCouchDbGivesBackIsExact() {
    assertFit(
        JsonFidelity.EXACT,
        "{}",
        " [1.10, 1e2, 2e23]\r\n",
        "null",
        "\"\\ud83d\\ude00\\u0000\"",
        "[{\"a\":1},{\"a\":{\"a\":1}}]",
        "1.7976931348623157e308",
        "0e999");
  }

  @Test
  void roundedNumbersAndRepeatedKeysAreChanged() {
    assertFit(
        JsonFidelity.CHANGED,
        "0.12345678901234567890123",
        "[9007199254740993.0]",
        "1e-400",
        "{\"a\":1,\"a\":1}",
        "[{\"a\":1,\"\\u0061\":2}]");
  }

  @Test
  void whatIsNotOneValueThatCouchDbTakesDoesNotFit() {
    assertFit(
        JsonFidelity.NONE,
        "",
        " ",
        "{\"a\":",
        "\"open",
        "{} {}",
        "1 x",
        "[1,]",
        "[NaN]",
        "[01]",
        "[\"\t\"]",
        "[1e999]",
        "9".repeat(400),
        "[\"\\ud83d\"]",
        "{\"\\ude00\":1}",
        "{\"a\":1,\"a\":1e999}");
  }

  @Test
  void twoHundredLevelsFit() {
    assertFit(JsonFidelity.EXACT, "[".repeat(200) + "]".repeat(200));
    assertFit(JsonFidelity.NONE, "[".repeat(201) + "]".repeat(201));
  }

  @Property(seed = "20261225")
  void everyNormalDoubleAndLongWholeNumbersAreExact(@ForAll long bits) {
    double value = Double.longBitsToDouble(bits * 0x9E3779B97F4A7C15L);
    // CouchDB gives a smaller one back as 0.0.
    Assume.that(Double.isFinite(value) && Math.abs(value) >= Double.MIN_NORMAL);
    assertFit(
        JsonFidelity.EXACT,
        NumberOutput.toString(value, true),
        BigInteger.valueOf(bits).pow(3).toString());
  }
}
