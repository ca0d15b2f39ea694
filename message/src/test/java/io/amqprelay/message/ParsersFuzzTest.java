package io.amqprelay.message;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.code_intelligence.jazzer.junit.FuzzTest;
import io.amqprelay.message.filter.Filter;
import io.amqprelay.message.json.ConfigException;
import io.amqprelay.message.json.Fields;
import io.amqprelay.message.json.Json;
import io.amqprelay.message.path.JsonPath;
import io.amqprelay.message.path.TextScanner;
import io.amqprelay.message.template.TemplateLimitException;
import io.amqprelay.message.template.Templates;
import java.io.IOException;
import java.util.stream.Stream;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * Any text is either refused with its key or gives something that works. The build runs the seeds;
 * with {@code JAZZER_FUZZ=1} Jazzer mutates them.
 */
class ParsersFuzzTest {
  private static final String BODY =
      "{\"a\":\"Ada\",\"n\":-1.5e3,\"z\":null,\"l\":[1,\"é\",{\"a\":true},[2]],\"o\":{\"a\":{}}}";

  static Stream<byte[]> paths() {
    return bytes("o.a", "l[first]", "[last][2].a\\.b", "l[any", "l[99999999999]");
  }

  @MethodSource("paths")
  @FuzzTest(maxDuration = "30s")
  void path(byte[] input) {
    var source = new TextScanner(new String(input, UTF_8), "key");
    try {
      assertThat(JsonPath.parse(source, "").steps()).isNotEmpty();
      assertThat(source.atEnd()).isTrue();
    } catch (ConfigException refused) {
      assertThat(refused).hasMessageStartingWith("key: at position ");
    }
  }

  static Stream<byte[]> filters() {
    return bytes(
        "a=%d\\%&n<1e999999999&z!=x",
        "l[any]=(a=true&[0]>1)",
        "a=(".repeat(17),
        "{\"data\":\"a\",\"date_start\":\"2026-12-25\",\"date-end\":\"+999999999-12-31T10:00:00Z\"}");
  }

  @MethodSource("filters")
  @FuzzTest(maxDuration = "30s")
  void filter(byte[] input) throws IOException {
    Filter filter;
    try {
      filter = Filter.parse(new String(input, UTF_8), "key");
    } catch (ConfigException refused) {
      assertThat(refused).hasMessageStartingWith("key");
      return;
    }
    assertThat(Filter.read(filter.toJson(), "key").matchesBody(Json.MAPPER.createParser(BODY)))
        .isEqualTo(filter.matchesBody(Json.MAPPER.readTree(BODY).traverse()));
  }

  static Stream<byte[]> templates() {
    return bytes("u.${body.l}.${body.a}", "${body.l[last]}", "$${a}${routing_key}", "${body.${a}}");
  }

  @MethodSource("templates")
  @FuzzTest(maxDuration = "30s")
  void template(byte[] input) throws IOException {
    String text = new String(input, UTF_8);
    var command = Json.object().put("feed", text);
    command.putObject("document").put("x", text);
    try {
      var filled =
          new Templates(new Fields(command, "key"))
              .fill(Json.object().put("routing_key", "k"), BODY.getBytes(UTF_8));
      assertThat(filled.feeds()).doesNotHaveDuplicates();
      assertThat(Json.MAPPER.readTree(Json.bytes(filled.fields())).size()).isLessThan(2);
    } catch (ConfigException refused) {
      assertThat(refused).hasMessageStartingWith("key.feed: at position ");
    } catch (TemplateLimitException refused) {
      assertThat(text).contains("${");
    }
  }

  private static Stream<byte[]> bytes(String... seeds) {
    return Stream.of(seeds).map(seed -> seed.getBytes(UTF_8));
  }
}
