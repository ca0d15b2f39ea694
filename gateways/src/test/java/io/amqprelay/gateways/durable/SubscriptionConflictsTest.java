package io.amqprelay.gateways.durable;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.node.ObjectNode;
import com.fasterxml.jackson.databind.node.TextNode;
import io.amqprelay.client.couch.Revisions;
import io.amqprelay.message.json.Json;
import java.time.Instant;
import java.util.List;
import org.junit.jupiter.api.Test;

class SubscriptionConflictsTest {
  private static ObjectNode branch(String token, String data) {
    var old = Json.object().put("token", token);
    return SubscriptionDocument.write(old, "topic", "id", TextNode.valueOf(data))
        .put("_rev", "1-" + token);
  }

  private static List<String> tokens(ObjectNode document) {
    return SubscriptionDocument.read(document).tokens();
  }

  @Test
  void everyQueueIsKeptAndTheSameOneStaysBoundWhicheverBranchWins() {
    var one = SubscriptionConflicts.merge(branch("b", ""), branch("c", ""));
    var other = SubscriptionConflicts.merge(branch("c", ""), branch("b", ""));
    assertThat(tokens(one)).isEqualTo(tokens(other)).containsExactly("b", "c");

    var all = SubscriptionConflicts.merge(branch("a", ""), one);
    assertThat(tokens(all)).containsExactly("a", "b", "c");
    assertThat(tokens(SubscriptionDocument.write(all, "topic", "id", Json.object())))
        .as("after subscribing again")
        .containsExactly("a", "b", "c");
  }

  @Test
  void theRecordOfAFailureUndoesNoSubscribe() {
    var failed = SubscriptionDocument.withFailure(branch("a", "old"), Instant.EPOCH, "down");
    var merged = SubscriptionConflicts.merge(failed, branch("a", "new"));
    assertThat(merged.get("data").asText()).isEqualTo("new");
  }

  @Test
  void onlyAnUnsubscribeOfItsOwnTokenEndsABranch() {
    var live = branch("a", "");
    var mergedAway = Json.object().put("_rev", "2-x").put("_deleted", true);
    var ofAnother = mergedAway.deepCopy().put("token", "b");
    var ofThis =
        mergedAway
            .deepCopy()
            .<ObjectNode>setAll(SubscriptionConflicts.deletionOf(SubscriptionDocument.read(live)));

    assertThat(SubscriptionConflicts.ended(new Revisions(List.of(live, mergedAway, ofAnother))))
        .isEmpty();
    assertThat(SubscriptionConflicts.ended(new Revisions(List.of(live, ofThis))))
        .containsExactly(live);
  }
}
