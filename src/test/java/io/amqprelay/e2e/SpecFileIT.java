package io.amqprelay.e2e;

import static java.nio.charset.StandardCharsets.UTF_16BE;
import static java.nio.charset.StandardCharsets.UTF_16LE;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Named.named;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.amqprelay.harness.Fixture;
import io.amqprelay.harness.JsonNodes;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Named;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** A spec file as editors and shells really save it means the same as a clean one. */
class SpecFileIT {
  @RegisterExtension static final Fixture site = new Fixture();

  private static final String BOM = "\ufeff";
  private static final String CLEAN =
      """
      {
        "exchange": {"exchange": "%1$s"},
        "binding": {"exchange": "%1$s", "routing-key": "user.josé"}
      }
      """
          .formatted(site.name("posts"));

  private static JsonNode cleanResult;
  private static JsonNode cleanList;

  @BeforeAll
  static void addTheCleanSpec() {
    site.startRelay();
    cleanResult = ((ObjectNode) site.rpc().add(JsonNodes.parse(CLEAN))).without("created");
    cleanList = site.rpc().list();
  }

  static Stream<Named<byte[]>> files() {
    var windows = CLEAN.replace("\n", "\r\n");
    return Stream.of(
        named("clean", CLEAN.getBytes(UTF_8)),
        named("a byte order mark and CRLF", (BOM + windows).getBytes(UTF_8)),
        named("blank lines", ("\n\n" + CLEAN.replace("\n", "\n \t\n")).getBytes(UTF_8)),
        named("UTF-16, as PowerShell redirects", (BOM + windows).getBytes(UTF_16LE)),
        named("UTF-16, big-endian with no mark", CLEAN.getBytes(UTF_16BE)));
  }

  /** The id is derived from the spec, so any change in meaning would make a second listener. */
  @ParameterizedTest
  @MethodSource("files")
  void addsTheSameListener(byte[] content, @TempDir Path folder) throws IOException {
    var file = Files.write(folder.resolve("my spec.json"), content);

    assertThat(site.cli().run("add", "--json", file.toString(), "--json-output").json())
        .isEqualTo(cleanResult);
    assertThat(site.rpc().list()).isEqualTo(cleanList);
  }

  @Test
  void theStandardInputIsReadTheSameWay() {
    var result =
        site.cli()
            .runWithInput((BOM + CLEAN).getBytes(UTF_16LE), "add", "--json", "-", "--json-output");

    assertThat(result.json()).isEqualTo(cleanResult);
  }

  @Test
  void aSyntaxErrorNamesItsLine() {
    var result =
        site.cli().runWithInput(CLEAN.replace("},", "}").getBytes(UTF_8), "add", "--json", "-");

    assertThat(result.exit()).isEqualTo(2);
    assertThat(result.err()).hasLineCount(1).containsPattern("line:? 3");
  }
}
