package io.amqprelay.relay.index;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import org.junit.jupiter.api.Test;

class SegmentTest {
  private final Map<String, IndexEntry> sealed = new HashMap<>();
  private final Map<String, Long> counts = new HashMap<>();

  /** A cluster's {@code _changes} repeats itself, and a copy that lags gives an earlier state. */
  @Test
  void countsStayExactThroughEditsDeletionsAndRepeatedChanges() {
    var random = new Random(12);
    Map<String, IndexEntry> documents = new HashMap<>();
    for (int segments = 0; segments < 50; segments++) {
      var open = new Segment();
      for (int changes = 0; changes < 40; changes++) {
        var id = "m" + random.nextInt(30);
        if (!documents.containsKey(id) || random.nextBoolean()) {
          var feeds = random.ints(random.nextInt(3), 0, 4).distinct().mapToObj(n -> "f" + n);
          documents.put(id, new IndexEntry(id, 0, feeds.toList(), null, null));
        }
        open.put(documents.get(id), sealed.get(id));
        open = Segment.read(open.toJson());
      }
      seal(open);

      Map<String, Long> expected = new HashMap<>();
      documents.values().forEach(it -> it.feeds().forEach(f -> expected.merge(f, 1L, Long::sum)));
      assertThat(counts).isEqualTo(expected);
    }
  }

  @Test
  void aRepeatedChangeAddsNothingToTheNextSegment() {
    var entry = new IndexEntry("m", 1, List.of("f"), "c", null);
    var next = new Segment();

    next.put(entry, IndexEntry.read(entry.toJson()));
    next.put(IndexEntry.absent("never indexed"), null);

    assertThat(next.toJson()).isEqualTo(new Segment().toJson());
  }

  private void seal(Segment segment) {
    segment.entries().forEach(entry -> sealed.put(entry.id(), entry));
    segment.countChanges((feed, change) -> counts.merge(feed, change, Long::sum));
    counts.values().removeIf(count -> count == 0);
  }
}
