package io.amqprelay.message.template;

import static org.assertj.core.api.Assertions.assertThat;

import io.amqprelay.message.json.Json;
import java.io.IOException;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;

class TemplatesPropertiesTest {
  @Property(seed = "20261225")
  void textFromAMessageComesThroughUnchanged(
      @ForAll("texts") String before, @ForAll("texts") String text) throws IOException {
    var command = Json.object();
    String prefix = before + "-";
    String template = prefix.replace("${", "$${") + "${body.text}";
    command.put("feed", template).putObject("document").put("x", template).put("y", "${body.text}");
    var filled =
        TemplatesTest.fill(
            command.toString(), Json.object().put("other", before).put("text", text).toString());

    assertThat(filled.feeds()).containsExactly(prefix + text);
    assertThat(Json.MAPPER.readTree(Json.bytes(filled.fields())))
        .isEqualTo(Json.object().put("x", prefix + text).put("y", text));
  }

  @Provide
  Arbitrary<String> texts() {
    return Arbitraries.of("${", "$", "}", "${body}", "\"", "\\", "\n", "\0", "é", "😀", " ", "a")
        .list()
        .ofMaxSize(8)
        .map(pieces -> String.join("", pieces));
  }
}
