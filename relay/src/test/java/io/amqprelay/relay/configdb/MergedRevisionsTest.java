package io.amqprelay.relay.configdb;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.amqprelay.client.couch.Revisions;
import io.amqprelay.config.ConfigMerge;
import io.amqprelay.message.json.Json;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class MergedRevisionsTest {
  private final Map<String, ObjectNode> contents = new HashMap<>();
  private Revisions tree = Revisions.NONE;

  private void write(String parent, String revision, ObjectNode document) {
    contents.put(revision, document.put("_rev", revision));
    tree = tree.withChild(parent, document);
  }

  private static ObjectNode listing(ObjectNode document, String... ids) {
    var listen = document.putArray("listen");
    List.of(ids).forEach(id -> listen.addObject().put("id", id));
    return document;
  }

  private void write(String parent, String revision, String... ids) {
    write(parent, revision, listing(Json.object(), ids));
  }

  private ConfigMerge merge() {
    return MergedRevisions.of(tree, contents::get);
  }

  private List<String> listeners() {
    return merge().document().path("listen").findValuesAsText("id");
  }

  @Test
  void aLongerBranchDoesNotHideTheOthers() {
    write("", "1-a", "old", "removed");
    write("1-a", "2-a", "old", "removed");
    write("2-a", "3-a", "old", "removed");
    write("1-a", "2-b", "old", "removed", "added");
    write("1-a", "2-c", "old");

    assertThat(listeners()).containsExactly("old", "added");
    assertThat(Revisions.of(merge().document())).isEqualTo("3-a");
  }

  @Test
  void aMergedBranchAddsOnlyWhatIsNewInIt() {
    write("", "1-a");
    write("1-a", "2-z", "kept");
    write("1-a", "2-b", "removed");
    write("2-z", "3-z", listing(merge().document(), "kept"));
    assertThat(listeners()).containsExactly("kept");

    write("2-b", "3-b", "removed", "new");
    assertThat(listeners()).containsExactly("kept", "new");
  }

  @Test
  void withoutTheAncestorsContentNothingIsRemoved() {
    write("", "1-a", "a", "b");
    write("1-a", "2-a", "a");
    write("1-a", "2-b", "b");
    contents.clear();

    assertThat(listeners()).containsExactlyInAnyOrder("a", "b");
    assertThat(merge().warnings()).singleElement().asString().contains("ancestor");
  }

  @Test
  void aDeletedBranchCountsForNothing() {
    write("", "1-a", "a");
    write("1-a", "2-a", "a", "b");
    write("1-a", "2-b", Json.object().put("_deleted", true));

    assertThat(listeners()).containsExactly("a", "b");
  }

  @Test
  void anOlderReadDoesNotReplaceWhatWasSeen() {
    write("", "1-a", "a");
    Revisions older = tree;
    write("1-a", "2-a", "a", "b");

    assertThat(older.includes("2-a")).isFalse();
    assertThat(older.union(tree).liveIds()).containsExactly("2-a");
    assertThat(tree.union(older).liveIds()).containsExactly("2-a");
  }
}
