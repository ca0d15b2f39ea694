package io.amqprelay.e2e.retention;

import static io.amqprelay.e2e.retention.PeriodSite.message;
import static io.amqprelay.harness.JsonNodes.texts;
import static java.time.temporal.ChronoUnit.HOURS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import io.amqprelay.harness.Fixture;
import io.amqprelay.message.document.NewDocument;
import io.amqprelay.relay.periods.Period;
import io.amqprelay.relay.read.FeedFollower;
import io.amqprelay.relay.read.FeedQuery;
import io.amqprelay.relay.read.Feeds;
import io.amqprelay.relay.read.Selection;
import io.amqprelay.relay.write.DirectWrites;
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

  private DirectWrites.Item hoursAgo(int hours) {
    return message("h" + hours, "a.b", now.minus(hours, HOURS));
  }

  private static List<String> ids(List<JsonNode> messages) {
    return messages.stream().map(it -> it.get("_id").asText()).toList();
  }

  @Test
  void readsSpanPeriodsOfAnyLengthAndLeaveOutWhatHasExpired() {
    periods.store(hoursAgo(500), hoursAgo(30));
    periods.retain("100h", "1d");
    var item = hoursAgo(50);
    var body = Map.of("body", "large".getBytes(StandardCharsets.UTF_8));
    var large = new NewDocument(item.document().id(), item.document().json(), body);
    periods.store(hoursAgo(0), hoursAgo(2), new DirectWrites.Item(large, item.seq()), hoursAgo(99));
    periods.retain("100h", "1h");
    periods.store(hoursAgo(1));
    // A message that has expired since it was stored, in a period that is not dropped yet.
    periods.retain("9000h", "3650d");
    periods.store(hoursAgo(101), hoursAgo(3));
    periods.retain("100h", "1d");
    Feeds feeds = periods.feeds();
    var newestFirst = List.of("h0", "h1", "h2", "h3", "h30", "h50", "h99");

    for (var selection :
        List.of(Selection.ofFeed("a.b"), Selection.ALL.withPatterns(List.of("a.*"), "match"))) {
      List<String> down = new ArrayList<>();
      feeds
          .pages(new FeedQuery(selection, 2, null, true))
          .forEach(page -> down.addAll(ids(page.messages())));
      List<String> up = new ArrayList<>();
      for (var page : feeds.pages(new FeedQuery(selection, 3, null, false))) {
        ids(page.messages()).forEach(id -> up.add(0, id));
      }
      assertThat(down).isEqualTo(newestFirst).isEqualTo(up);
    }
    assertThat(feeds.list("", null, 10).feeds()).containsExactly(new Feeds.Count("a.b", 7));
    assertThat(feeds.message("h99")).isNotNull();
    assertThat(feeds.message("h101")).isNull();
    assertThat(feeds.message("h500")).isNull();
    var events = periods.installation.messages(periods.installation.config()).events();
    assertThat(events.find("id-h101")).isEmpty();
    assertThat(events.body(events.find("id-h50").get(0), 100).bytes())
        .asString()
        .isEqualTo("large");
    var printed = site.cli().run("feed", "a.b", "--db", site.messageDb(), "--json-output").json();
    assertThat(texts(printed.get("messages"), "/_id")).isEqualTo(newestFirst);
  }

  @Test
  void aFollowerGoesOnIntoPeriodsAndResumesAcrossThem() {
    periods.store(hoursAgo(9));
    FeedFollower follower = periods.feeds().follow(Selection.ALL);
    String start = follower.position();
    periods.store(hoursAgo(8));
    periods.retain("100h", "1h");
    periods.store(hoursAgo(4), hoursAgo(3), hoursAgo(2), hoursAgo(1));

    assertThat(read(follower, 5)).containsExactly("h8", "h4", "h3", "h2", "h1");
    String middle = follower.position();
    assertThat(FeedFollower.mayBePosition(middle)).isTrue();
    assertThat(middle).doesNotContain(Period.at(now.minus(4, HOURS), Duration.ofHours(1)).id());

    periods.store(message("late", "a.b", now.minus(2, HOURS)), hoursAgo(0));
    assertThat(read(follower, 2)).containsExactly("late", "h0");
    assertThat(read(periods.feeds().resume(Selection.ALL, middle), 2))
        .containsExactly("late", "h0");
    assertThat(read(periods.feeds().resume(Selection.ALL, start), 7))
        .containsExactlyInAnyOrder("h8", "h4", "h3", "h2", "late", "h1", "h0");
    assertThat(periods.feeds().follow(Selection.ALL).next(Duration.ZERO)).isEmpty();
  }

  private static List<String> read(FeedFollower follower, int count) {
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
