package io.amqprelay.store.open;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.amqprelay.message.json.Json;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.time.Duration;
import java.util.Base64;
import java.util.List;
import java.util.zip.InflaterInputStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class IndexUpkeepTest {
  @AutoClose final StoreInMemory relay = new StoreInMemory();

  private JsonNode head() {
    return relay.db("db-index").get("head");
  }

  @Test
  void aQueryReadsTheSavedBlocksAndNotTheMessages() {
    relay.append("m", 2_500);
    relay.run(3);
    relay.restart();
    relay
        .db("db")
        .documents
        .replaceAll(
            (id, it) ->
                id.startsWith("m")
                    ? new CouchInMemory.Stored(it.rev(), it.seq(), Json.object())
                    : it);

    assertThat(relay.store.count("f")).isEqualTo(2_500);
    assertThat(head().get("blocks").asInt()).isEqualTo(2);
  }

  @Test
  void aBacklogPutsIndexingOffAndAQueryStillHasAll() {
    relay.append("first", 1);
    relay.run(2);
    var before = head();
    relay.append("m", 500);
    relay.upkeep.round();

    assertThat(head()).isEqualTo(before);
    assertThat(relay.upkeep.indexStatuses().get(0).behind()).isEqualTo(500);
    assertThat(relay.store.count("f")).isEqualTo(501);
    relay.run(3);
    assertThat(relay.upkeep.indexStatuses().get(0).behind()).isZero();
  }

  @Test
  void anIndexThatIsNewerThanARestoredDatabaseIsNotUsedAndIsBuiltAgain() {
    relay.append("old", 200);
    relay.run(3);
    var backup = relay.db("db").copy();
    relay.append("lost", 200);
    relay.run(3);
    var source = head().get("source");
    relay.couch.databases.put("db", backup);
    relay.restart();
    // The restored database has as many updates as the index has read, and more.
    relay.append("new", 300);

    assertThat(relay.store.count("f")).isEqualTo(500);
    relay.run(3);
    assertThat(head().get("source")).isNotEqualTo(source);
    assertThat(relay.store.count("f")).isEqualTo(500);
  }

  @Test
  void theIndexIsOfNoUseWithoutTheKeyInTheMessageDatabaseAndFollowsItsRights() {
    relay.append("m", 1_200);
    relay.run(3);
    var rights =
        Json.object()
            .<ObjectNode>set("members", Json.object().set("names", Json.array().add("auditor")));
    relay.db("db").security = rights;

    for (String id : relay.db("db-index").ids()) {
      for (JsonNode data : relay.db("db-index").get(id).findValues("data")) {
        byte[] bytes = Base64.getDecoder().decode(data.asText());
        for (int start : List.of(0, 4, 16, 20)) {
          assertThatThrownBy(
                  () ->
                      new InflaterInputStream(new ByteArrayInputStream(bytes, start, bytes.length))
                          .readAllBytes())
              .isInstanceOf(IOException.class);
        }
      }
    }
    relay.run(6);
    assertThat(relay.db("db-index").security).isEqualTo(rights);
  }

  @Test
  void aReplacedBlockIsKeptForRunningQueriesAndThenDeleted() {
    relay.append("m", 1_200);
    relay.run(3);
    var old = relay.db("db-index").ids().get(0);
    relay.db("db").delete("m5");
    relay.run(30);

    assertThat(relay.db("db-index").ids()).contains(old).hasSize(3);
    relay.clock.advance(Duration.ofMinutes(5));
    relay.run(2);
    assertThat(relay.db("db-index").ids()).doesNotContain(old).hasSize(2);
    relay.restart();
    assertThat(relay.store.count("f")).isEqualTo(1_199);
  }

  @Test
  void aLostBlockGivesNoWrongAnswerAndTheIndexIsBuiltAgain() {
    relay.append("m", 1_200);
    relay.run(3);
    var source = head().get("source");
    relay.db("db-index").delete(relay.db("db-index").ids().get(0));
    relay.restart();

    assertThat(relay.store.count("f")).isEqualTo(1_200);
    relay.run(20);
    assertThat(head().get("source")).isNotEqualTo(source);
  }
}
