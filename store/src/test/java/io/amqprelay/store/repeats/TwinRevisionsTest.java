package io.amqprelay.store.repeats;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.amqprelay.message.json.Json;
import java.util.List;
import org.junit.jupiter.api.Test;

class TwinRevisionsTest {
  @Test
  void allTwinsButTheWinnerAreDeleted() {
    assertThat(losers(message("1-b"), message("1-c"), message("1-a")))
        .containsExactly("1-b", "1-a");
  }

  @Test
  void theOnlyLiveRevisionStays() {
    assertThat(losers(message("1-a"), message("2-b").put("_deleted", true))).isEmpty();
    assertThat(losers(message("1-a"), message("1-a"))).isEmpty();
    assertThat(losers()).isEmpty();
  }

  @Test
  void editsStayAndTheTwinOfAnEditedMessageGoes() {
    assertThat(losers(message("9-z"), message("10-a").put("body", "edited"), message("1-c")))
        .containsExactly("1-c");
  }

  @Test
  void aFirstRevisionWithOtherContentStays() {
    for (String field : List.of("body", "format", "listener", "exchange", "routing_key", "note")) {
      assertThat(losers(message("1-a").put(field, "other"), message("1-b"))).as(field).isEmpty();
    }
    for (String field : List.of("db", "original")) {
      assertThat(losers(message("1-a").put(field, "x"), message("1-b").put(field, "y")))
          .as(field)
          .isEmpty();
    }
    assertThat(losers(attached("1-a", "x"), attached("1-b", "y"))).isEmpty();
    assertThat(losers(attached("1-a", "x"), attached("1-b", "x"))).containsExactly("1-a");
  }

  @Test
  void underADedupeTemplateTwinsOfOneListenerMayDiffer() {
    ObjectNode winner = message("1-b").put("_id", "k1");
    ObjectNode retry = message("1-a").put("_id", "k1").put("body", "x").put("routing_key", "y");
    assertThat(losers(retry, winner)).containsExactly("1-a");
    assertThat(losers(retry.put("listener", "other"), winner)).isEmpty();
  }

  @Test
  void aUsersOwnDocumentStays() {
    assertThat(losers(Json.object().put("_rev", "1-a"), Json.object().put("_rev", "1-b")))
        .isEmpty();
  }

  @Test
  void onlyRowsWithAFirstRevisionBesideAnotherAreLookedAt() {
    assertThat(TwinRevisions.mayHaveTwins(List.of("1-a", "1-b"))).isTrue();
    assertThat(TwinRevisions.mayHaveTwins(List.of("1-a"))).isFalse();
    assertThat(TwinRevisions.mayHaveTwins(List.of("2-a", "11-b"))).isFalse();
  }

  private static ObjectNode attached(String rev, String digest) {
    ObjectNode message = message(rev);
    message.putObject("_attachments").putObject("body").put("digest", digest);
    return message;
  }

  static ObjectNode message(String rev) {
    return Json.object()
        .put("_id", "m1")
        .put("_rev", rev)
        .put("v", 1)
        .put("seq", rev.hashCode())
        .put("received", "at " + rev)
        .put("listener", "posts")
        .put("exchange", "posts")
        .put("routing_key", "user.alice")
        .put("format", "text")
        .put("body", "hello");
  }

  private static List<String> losers(JsonNode... leaves) {
    return TwinRevisions.among(List.of(leaves)).stream()
        .flatMap(twins -> twins.losers().stream())
        .map(it -> it.get("_rev").asText())
        .toList();
  }
}
