package io.amqprelay.client.connect;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class EnvironmentTest {
  @TempDir Path folder;

  private Environment withFile(byte[] content) throws IOException {
    return new Environment(Map.of("X_FILE", Files.write(folder.resolve("x"), content).toString()));
  }

  @ParameterizedTest
  @ValueSource(strings = {"%s", "%s\n", "%s\r\n", "%s\n\n", "\ufeff%s", "\ufeff%s\r\n"})
  void aFileGivesTheSameSecretHoweverItWasSaved(String form) throws IOException {
    assertThat(withFile(form.formatted(" pä ss ").getBytes(UTF_8)).secret("X")).contains(" pä ss ");
  }

  @ParameterizedTest
  @ValueSource(strings = {"UTF-16LE", "UTF-16BE"})
  void soDoesOneInUtf16(String charset) throws IOException {
    assertThat(withFile("\ufeffpä\r\n".getBytes(charset)).secret("X")).contains("pä");
  }

  @Test
  void withoutAFileTheVariableCounts() {
    assertThat(new Environment(Map.of("X", "a\r", "X_FILE", "")).secret("X")).contains("a");
    assertThat(new Environment(Map.of("X", "")).secret("X")).isEmpty();
  }

  @Test
  void aMistakeNamesTheVariableAndNeverTheSecret() {
    assertThatThrownBy(() -> new Environment(Map.of("X", "a", "X_FILE", "b")).secret("X"))
        .hasMessage("X_FILE: X is set too; keep one");
    assertThatThrownBy(() -> new Environment(Map.of("X_FILE", "hunter2")).secret("X"))
        .hasMessage("X_FILE: names no file that exists");
    assertThatThrownBy(() -> new Environment(Map.of("X_FILE", folder.toString())).secret("X"))
        .hasMessage("X_FILE: cannot be read as a file");
    assertThatThrownBy(() -> withFile(new byte[] {'\n'}).secret("X"))
        .hasMessageEndingWith("is empty");
    assertThatThrownBy(() -> withFile(new byte[] {'a', -23}).secret("X"))
        .hasMessageEndingWith("UTF-8");
    assertThatThrownBy(() -> withFile(new byte[2 << 20]).secret("X")).hasMessageEndingWith("1 MiB");
  }
}
