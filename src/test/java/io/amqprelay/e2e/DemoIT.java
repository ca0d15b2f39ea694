package io.amqprelay.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import io.amqprelay.harness.Program;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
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
}
