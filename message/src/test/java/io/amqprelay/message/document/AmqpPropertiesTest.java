package io.amqprelay.message.document;

import static org.assertj.core.api.Assertions.assertThat;

import com.rabbitmq.client.AMQP.BasicProperties;
import com.rabbitmq.client.impl.LongStringHelper;
import com.rabbitmq.client.impl.ValueReader;
import java.io.ByteArrayInputStream;
import java.io.DataInputStream;
import java.io.IOException;
import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.Map;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;
import net.jqwik.api.RandomDistribution;
import org.junit.jupiter.api.Test;

class AmqpPropertiesTest {
  private static String header(Object... values) {
    var properties = new BasicProperties.Builder().headers(Map.of("h", Arrays.asList(values)));
    return AmqpProperties.toJson(properties.build()).at("/headers/h").toString();
  }

  @Test
  void onlyThePropertiesThatWereSentAppearUnderTheirNames() {
    var sent =
        new BasicProperties("a", "b", null, 2, 0, "c", "d", "e", "f", null, "g", "h", "i", "j");
    assertThat(AmqpProperties.toJson(sent).toString().replace('"', '\''))
        .isEqualTo(
            "{'content_type':'a','content_encoding':'b','delivery_mode':2,'priority':0,"
                + "'correlation_id':'c','reply_to':'d','expiration':'e','message_id':'f',"
                + "'type':'g','user_id':'h','app_id':'i','cluster_id':'j'}");
    assertThat(AmqpProperties.toJson(new BasicProperties())).isEmpty();
  }

  @Test
  void headersBecomeTheNearestJson() {
    assertThat(header((byte) -1, Long.MAX_VALUE, 0.1f, new BigDecimal("1.25"), true, null))
        .isEqualTo("[-1,9223372036854775807,0.1,1.25,true,null]");
    assertThat(header(Double.NaN, Float.NEGATIVE_INFINITY)).isEqualTo("[\"NaN\",\"-Infinity\"]");
    assertThat(header(LongStringHelper.asLongString("é"), Map.of("b", new byte[] {-1})))
        .isEqualTo("[\"é\",{\"b\":{\"base64\":\"/w==\"}}]");
  }

  /** Java 17 and 19 print some floats differently. */
  @Test
  void aFloatHasItsShortestDigitsOnEveryJava() {
    assertThat(header(Float.valueOf("2.24E10"), Float.valueOf("1E11")))
        .isEqualTo("[2.24E10,1.0E11]");
  }

  @Property(seed = "20261225", tries = 3000)
  void aTimestampIsTheIntegerAsSent(@ForAll("timestamps") long sent) throws IOException {
    var wire = new ByteArrayInputStream(ByteBuffer.allocate(8).putLong(sent).array());
    var read = new ValueReader(new DataInputStream(wire)).readTimestamp();

    var json = AmqpProperties.toJson(new BasicProperties.Builder().timestamp(read).build());

    assertThat(json.get("timestamp").longValue()).isEqualTo(sent);
  }

  /** Seconds, milliseconds, microseconds or nanoseconds, up to the year 2042. */
  @Provide
  Arbitrary<Long> timestamps() {
    return Arbitraries.of(1L, 1_000L, 1_000_000L, 1_000_000_000L)
        .flatMap(
            unit ->
                Arbitraries.longs()
                    .between(0, 2_305_000_000L * unit)
                    .withDistribution(RandomDistribution.uniform()));
  }
}
