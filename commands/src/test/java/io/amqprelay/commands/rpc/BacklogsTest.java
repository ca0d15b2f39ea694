package io.amqprelay.commands.rpc;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.amqprelay.message.json.Json;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Test;

class BacklogsTest {
  private static JsonNode status(String relay, String queue, @Nullable Long backlog, int held) {
    ObjectNode status = Json.object().put("relay", relay);
    ObjectNode listener = status.putArray("listeners").addObject();
    listener.put("id", "posts").put("queue", queue).put("backlog", backlog).put("held", held);
    return status;
  }

  @Test
  void readyMessagesCountOnceAndHeldOnesForEachRelay() {
    var all =
        List.of(
            status("a", "q", 130L, 30),
            status("b", "q", 105L, 5),
            status("c", "old", 7L, 7),
            status("d", "q", null, 0));

    assertThat(all)
        .map(it -> Backlogs.withHeldByOthers(it, all).at("/listeners/0/backlog").asText())
        .containsExactly("135", "135", "7", "null");
  }
}
