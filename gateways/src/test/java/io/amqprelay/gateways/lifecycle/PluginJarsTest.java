package io.amqprelay.gateways.lifecycle;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.amqprelay.gateways.plugin.Gateway;
import io.amqprelay.gateways.plugin.Handle;
import io.amqprelay.gateways.plugin.Running;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.jar.JarOutputStream;
import java.util.zip.ZipEntry;
import javax.tools.ToolProvider;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class PluginJarsTest {
  private static final String JAR = "my journal.jar";

  @TempDir static Path classes;
  @TempDir Path folder;

  /** Compiled here, since a class on the tests' class path would be found without its jar. */
  @BeforeAll
  static void compile() throws IOException {
    var source = classes.resolve("Journal.java");
    Files.writeString(
        source,
        """
        package my;
        import com.fasterxml.jackson.databind.node.ObjectNode;
        import io.amqprelay.gateways.plugin.*;
        public class Journal implements Gateway {
          public String name() { return "journal"; }
          public Running start(ObjectNode options, Handle relay) { return () -> {}; }
          public static class Library {}
          public static class Choosy extends Journal { public Choosy(int size) {} }
          public static class Failing extends Journal {
            public Failing() { throw new IllegalStateException("no licence"); }
          }
        }
        """);
    var javac = ToolProvider.getSystemJavaCompiler();
    assertThat(javac.run(null, null, null, "-proc:none", "-d", "" + classes, "" + source)).isZero();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          Journal            | names Journal, and there is no such class
          my/Journal.class   | names my/Journal.class, and there is no such class
          my.Journal$Library | which does not implement Gateway
          my.Journal$Choosy  | which has no public constructor
          my.Journal$Failing | no licence
          '# none yet'       | names no class
          """)
  void aWrongServicesFileIsReportedUnderItsJar(String line, String cause) throws IOException {
    write(
        JAR,
        ServicesFile.NAME,
        line.getBytes(UTF_8),
        "Journal",
        "Journal$Library",
        "Journal$Choosy",
        "Journal$Failing");

    assertThat(load().broken())
        .containsOnlyKeys(JAR)
        .extractingByKey(JAR)
        .asString()
        .contains(cause);
  }

  @ParameterizedTest
  @ValueSource(strings = {"README", "META-INF/services/Gateway", "META-INF/services/my.Journal"})
  void soIsAGatewayWhoseFileIsMissingOrMisnamed(String file) throws IOException {
    write(JAR, file, "my.Journal".getBytes(UTF_8), "Journal");

    assertThat(load().broken())
        .isEqualTo(
            Map.of(
                JAR, "has no " + ServicesFile.NAME + "; add that file, with the line my.Journal"));
  }

  @ParameterizedTest
  @ValueSource(strings = {"UTF-8", "UTF-16LE"})
  void aFileSavedOnWindowsAndALibraryAreNoMistakes(String charset) throws IOException {
    write(JAR, ServicesFile.NAME, "\ufeffmy.Journal # ours\r\n\r\n".getBytes(charset), "Journal");
    write("library.jar", "README", new byte[0], "Journal$Library");

    Plugins plugins = load();
    assertThat(plugins.broken()).isEmpty();
    assertThat(plugins.gateways()).containsKeys("journal", "redis");
  }

  private Plugins load() {
    return Plugins.load(
        folder,
        new Gateway() {
          @Override
          public String name() {
            return "built-in";
          }

          @Override
          public Running start(ObjectNode options, Handle relay) {
            return () -> {};
          }
        });
  }

  private void write(String name, String file, byte[] content, String... types) throws IOException {
    try (var jar = new JarOutputStream(Files.newOutputStream(folder.resolve(name)))) {
      jar.putNextEntry(new ZipEntry(file));
      jar.write(content);
      for (String type : types) {
        jar.putNextEntry(new ZipEntry("my/" + type + ".class"));
        Files.copy(classes.resolve("my/" + type + ".class"), jar);
      }
    }
  }
}
