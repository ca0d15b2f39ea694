package io.amqprelay.e2e.retention;

import static io.amqprelay.e2e.retention.PeriodSite.message;
import static io.amqprelay.harness.JsonNodes.texts;
import static java.time.temporal.ChronoUnit.HOURS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.amqprelay.harness.Fixture;
import io.amqprelay.message.document.NewDocument;
import io.amqprelay.message.select.Selection;
import io.amqprelay.store.DiskUse;
import io.amqprelay.store.FeedList;
import io.amqprelay.store.MessageFollower;
import io.amqprelay.store.MessageStore;
import io.amqprelay.store.NewMessage;
import io.amqprelay.store.PageQuery;
import io.amqprelay.store.StoredMessage;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class PeriodReadsIT {
  @RegisterExtension final Fixture site = new Fixture();
  @AutoClose final PeriodSite periods = new PeriodSite(site);
  private final Instant now = Instant.now();

  private NewMessage hoursAgo(int hours) {
    return message("h" + hours, "a.b", now.minus(hours, HOURS));
  }

  private static List<String> ids(List<StoredMessage> messages) {
    return messages.stream().map(StoredMessage::id).toList();
  }

  @Test
  void readsSpanPeriodsOfAnyLengthAndLeaveOutWhatHasExpired() {
    periods.store(hoursAgo(500), hoursAgo(30));
    periods.retain("100h", "1d");
    var item = hoursAgo(50);
    var body = Map.of("body", "large".getBytes(StandardCharsets.UTF_8));
    var large = new NewDocument(item.document().id(), item.document().json(), body);
    periods.store(hoursAgo(0), hoursAgo(2), new NewMessage(large, item.seq(), true), hoursAgo(99));
    periods.retain("100h", "1h");
    periods.store(hoursAgo(1));
    // A message that has expired since it was stored, in a period that is not dropped yet.
    periods.retain("9000h", "365d");
    periods.store(hoursAgo(101), hoursAgo(3));
    periods.retain("100h", "1d");
    MessageStore feeds = periods.feeds();
    var newestFirst = List.of("h0", "h1", "h2", "h3", "h30", "h50", "h99");

    for (var selection :
        List.of(Selection.ofFeed("a.b"), Selection.ALL.withPatterns(List.of("a.*"), "match"))) {
      List<String> down = new ArrayList<>();
      feeds
          .pages(new PageQuery(selection, 2, null, true))
          .forEach(page -> down.addAll(ids(page.messages())));
      List<String> up = new ArrayList<>();
      for (var page : feeds.pages(new PageQuery(selection, 3, null, false))) {
        ids(page.messages()).forEach(id -> up.add(0, id));
      }
      assertThat(down).isEqualTo(newestFirst).isEqualTo(up);
    }
    assertThat(feeds.feeds("", null, 10).feeds()).containsExactly(new FeedList.Feed("a.b", 7));
    assertThat(feeds.get("h99")).isNotNull();
    assertThat(feeds.get("h101")).isNull();
    assertThat(feeds.get("h500")).isNull();
    assertThat(
            feeds
                .page(new PageQuery(Selection.ALL.withIds(null, "id-h101"), 1, null, true))
                .messages())
        .isEmpty();
    assertThat(feeds.get("h50").attachments().bytes("body")).asString().isEqualTo("large");
    assertThat(feeds.diskUse().databases().stream().mapToLong(DiskUse.Part::hiddenMessages).sum())
        .isEqualTo(2);
    var printed = site.cli().run("feed", "a.b", "--db", site.messageDb(), "--json-output").json();
    assertThat(texts(printed.get("messages"), "/_id")).isEqualTo(newestFirst);
  }

  @Test
  void aFollowerGoesOnIntoPeriodsAndResumesAcrossThem() {
    periods.store(hoursAgo(9));
    MessageFollower follower = periods.feeds().follow(Selection.ALL, null);
    String start = follower.position();
    periods.store(hoursAgo(8));
    periods.retain("100h", "1h");
    periods.store(hoursAgo(4), hoursAgo(3), hoursAgo(2), hoursAgo(1));

    assertThat(read(follower, 5)).containsExactly("h8", "h4", "h3", "h2", "h1");
    String middle = follower.position();
    assertThat(MessageFollower.mayBePosition(middle)).isTrue();

    periods.store(message("late", "a.b", now.minus(2, HOURS)), hoursAgo(0));
    assertThat(read(follower, 2)).containsExactly("late", "h0");
    assertThat(read(periods.feeds().follow(Selection.ALL, middle), 2))
        .containsExactly("late", "h0");
    assertThat(read(periods.feeds().follow(Selection.ALL, start), 7))
        .containsExactlyInAnyOrder("h8", "h4", "h3", "h2", "late", "h1", "h0");
    assertThat(periods.feeds().follow(Selection.ALL, null).next(Duration.ZERO)).isEmpty();
  }

  private static List<String> read(MessageFollower follower, int count) {
    List<String> found = new ArrayList<>();
    await()
        .pollInSameThread()
        .until(
            () -> {
              found.addAll(ids(follower.next(Duration.ofMillis(100))));
              return found.size() >= count && follower.isAtEnd();
            });
    return found;
  }
}
