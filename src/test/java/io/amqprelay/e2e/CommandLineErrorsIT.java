package io.amqprelay.e2e;

import static io.amqprelay.harness.Site.spec;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.amqprelay.harness.Fixture;
import io.amqprelay.harness.Result;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Socket;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Exit code 1 is a failure, 2 is wrong usage or config, and the error is one line. */
class CommandLineErrorsIT {
  private static final String PASSWORD = "hunter2";

  @RegisterExtension final Fixture site = new Fixture();

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      lsit                                            | lsit
      stauts                                          | perhaps status
      list --colour                                   | --colour
      remove                                          | ID
      add --json missing.json                         | missing.json
      feed a --limit many                             | --limit
      feed a --limit -1                               | --limit
      feed a --before nonsense                        | nonsense
      run --config-db Capitals                        | Capitals
      run --couchdb ftp://admin:hunter2@127.0.0.1:PORT | http
      list --amqp http://guest:hunter2@127.0.0.1:PORT  | amqp://host:port
      list --couchbd http://admin:hunter2@127.0.0.1:PORT | --couchbd
      """)
  void wrongUsage(String line, String named) {
    var args = line.replace("PORT", String.valueOf(site.servers().couchPort())).split(" ");

    assertError(site.cli().run(args), 2, named);
  }

  @Test
  void aBadConfigDocumentAtBoot() {
    site.editConfig(config -> config.put("amqp-port", "five"));

    // The level leaves out the line with the version, which comes before any server is asked.
    assertError(site.cli().run("run", "--log-level", "warn"), 2, "amqp-port");
  }

  @Test
  @Tag("slow")
  void noRelayAnswersBeforeOneRanOrAfterItStopped() {
    assertError(site.cli().run("list"), 1, "no relay");
    site.startRelay().terminate().ok();
    assertError(site.cli().run("status"), 1, "no relay");
  }

  @Test
  void theRelayRefusesTheSpecOrTheBrokerRefusesTheRelay() {
    site.startRelay();
    var missing = site.name("missing");

    assertError(
        site.cli().runWithInput("{\"qeueu\": 1}".getBytes(UTF_8), "add", "--json", "-"),
        2,
        "qeueu");
    assertError(
        site.cli()
            .runWithInput(
                spec(missing).without("exchange").toString().getBytes(UTF_8), "add", "--json", "-"),
        1,
        missing);
  }

  @Test
  void anExchangeOrADatabaseIsMissing() {
    assertError(site.cli().run("feed", "a", "--config-db", "mistyped"), 1, "mistyped");
    var missing = site.name("missing");

    assertError(site.cli().run("publish", missing, "key", "hello"), 1, missing);
    assertError(site.cli().run("feed", "user.alice", "--db", missing), 1, missing);
  }

  @Test
  void aPasswordIsWrong() {
    var credentials = "://nobody:" + PASSWORD + "@127.0.0.1:";

    assertError(
        site.cli().run("feed", "a", "--couchdb", "http" + credentials + site.servers().couchPort()),
        1,
        "password");
    assertError(
        site.cli().run("list", "--amqp", "amqp" + credentials + site.servers().amqpPort()),
        1,
        "password");
  }

  @Test
  void aServerIsDown() throws IOException {
    // A port that is bound and not listening refuses connections, and nobody else can take it.
    try (var closed = new Socket()) {
      closed.bind(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0));
      var address = "127.0.0.1:" + closed.getLocalPort();
      var rest = "://admin:" + PASSWORD + "@" + address;

      assertError(site.cli().run("feed", "a", "--couchdb", "http" + rest), 1, address);
      assertError(site.cli().run("list", "--amqp", "amqp" + rest), 1, address);
    }
  }

  private static void assertError(Result result, int exit, String named) {
    assertThat(result.err())
        .as("%s", result)
        .hasLineCount(1)
        .containsIgnoringCase(named)
        .doesNotContain(PASSWORD, "secret", "Exception");
    assertThat(result.out()).isEmpty();
    assertThat(result.exit()).as("%s", result).isEqualTo(exit);
  }
}
