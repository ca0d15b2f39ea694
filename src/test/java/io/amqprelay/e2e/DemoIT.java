package io.amqprelay.e2e;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.amqprelay.harness.Http;
import io.amqprelay.harness.JsonNodes;
import io.amqprelay.harness.Program;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

@Tag("slow")
class DemoIT {
  @Test
  void printsTheLastTenOfAFeedAndLeavesNothingBehind(@TempDir Path temporary) {
    var out = Program.run(List.of("bin/demo"), Map.of("TMPDIR", temporary.toString())).ok().out();

    assertThat(
            out.lines()
                .filter(
                    line ->
                        line.contains("user.alice")
                            && line.contains("by alice")
                            && !line.startsWith("$")))
        .hasSize(10);
    assertThat(temporary).isEmptyDirectory();
    assertThat(
            ProcessHandle.allProcesses().flatMap(process -> process.info().commandLine().stream()))
        .noneMatch(line -> line.contains(temporary.toString()));
  }

  @Test
  void keepLeavesAShopWhoseFailedPaymentsCanBeRetried(@TempDir Path temporary) {
    var out =
        Program.run(List.of("bin/demo", "--keep"), Map.of("TMPDIR", temporary.toString()))
            .ok()
            .out();
    var stop = out.lines().filter(line -> line.startsWith("kill ")).findFirst().orElseThrow();
    try {
      var address =
          Pattern.compile("127.0.0.1:(\\d+)/ and its key is (\\w+)")
              .matcher(out)
              .results()
              .findFirst()
              .orElseThrow();
      var http = new Http(Integer.parseInt(address.group(1)), address.group(2));
      var group = http.get("/dead-letters/groups").json().at("/groups/0");
      assertThat(group.get("reason").asText()).startsWith("BankTimeoutException");
      var order =
          http.get("/dead-letters?reason=BankTimeout&limit=1")
              .json()
              .at("/messages/0/body/order")
              .asText();

      var sent = http.post("/dead-letters/retry?reason=BankTimeout", "").json().get("sent");

      assertThat(sent.asInt()).isEqualTo(group.get("open").asInt()).isGreaterThan(100);
      await()
          .until(
              () ->
                  JsonNodes.texts(
                          http.get("/messages?correlation_id=" + order).json().get("messages"),
                          "/feed")
                      .contains("shipment.sent"));
    } finally {
      Program.run(List.of("bash", "-c", stop), Map.of()).ok();
    }
  }
}
