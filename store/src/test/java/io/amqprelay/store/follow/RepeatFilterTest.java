package io.amqprelay.store.follow;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.amqprelay.message.json.Json;
import io.amqprelay.store.changes.ChangeFeed;
import java.util.List;
import org.junit.jupiter.api.Test;

class RepeatFilterTest {
  private final RepeatFilter filter =
      new RepeatFilter(
          "100-x",
          List.of(
              new ChangeFeed.Change(
                  "before the start", List.of("1-a"), false, Json.object(), null)));

  @Test
  void aTwinIsARepeatAndAnEditIsNot() {
    assertThat(filter.isNew("101-x", message("m", "1-a", 1_001))).isTrue();
    assertThat(filter.isNew("102-x", message("m", "1-b", 1_002))).isFalse();
    assertThat(filter.isNew("103-x", message("m", "2-c", 1_002))).isTrue();
    assertThat(filter.isNew("104-x", message("m", "2-c", 1_002))).isFalse();
  }

  @Test
  void aLateWriteIsNew() {
    assertThat(filter.isNew("101-x", message("late", "1-a", 5))).isTrue();
  }

  @Test
  void aRewindLeavesOutOnlyWhatIsKnownAndSoMissesNoImport() {
    int sent = RepeatFilter.REMEMBERED + 500;
    for (int n = 1; n <= sent; n++) {
      assertThat(filter.isNew(100 + n + "-x", message("m" + n, "1-a", 1_000 + n))).isTrue();
    }
    assertThat(filter.isNew("1-y", message("before the start", "1-a", 5))).isFalse();
    for (int n = 501; n <= sent; n++) {
      assertThat(filter.isNew(n + "-y", message("m" + n, "1-a", 1_000 + n))).isFalse();
    }
    assertThat(filter.isNew("2-y", message("imported", "1-a", 5))).isTrue();
    assertThat(filter.isNew("3-y", message("new", "1-a", 1_000_000))).isTrue();
  }

  private static JsonNode message(String id, String rev, long seq) {
    return Json.object().put("_id", id).put("_rev", rev).put("seq", seq);
  }
}
