package io.amqprelay.commands.cli;

import static org.assertj.core.api.Assertions.assertThat;

import io.amqprelay.message.json.Json;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;

class StatusTableTest {
  private final StatusTable table = new StatusTable(true);

  private String row(int second, int stored, int backlog) {
    var status = Json.object().put("relay", "r");
    var listener = status.putArray("listeners").addObject().put("id", "posts").put("queue", "q");
    listener.put("state", "running").put("stored", stored).put("backlog", backlog);
    return table
        .render(List.of(status), Duration.ofSeconds(second))
        .lines()
        .toList()
        .get(2)
        .replaceAll(" +", " ");
  }

  @Test
  void theTimeLeftFollowsTheBacklogAndNotTheRate() {
    assertThat(row(0, 0, 9000)).endsWith("9000 - -");
    assertThat(row(2, 1000, 8800)).endsWith("8800 500 0:01:28");
    assertThat(row(4, 2000, 8900)).endsWith("8900 500 never");
    assertThat(row(5, 10_900, 0)).endsWith(" 0 8900 -");
  }
}
