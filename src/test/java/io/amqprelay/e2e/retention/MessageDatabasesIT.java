package io.amqprelay.e2e.retention;

import static io.amqprelay.e2e.retention.PeriodSite.message;
import static io.amqprelay.harness.JsonNodes.json;
import static io.amqprelay.store.AppendOutcome.Kind.EXISTS;
import static io.amqprelay.store.AppendOutcome.Kind.EXPIRED;
import static io.amqprelay.store.AppendOutcome.Kind.REFUSED;
import static io.amqprelay.store.AppendOutcome.Kind.WRITTEN;
import static java.time.temporal.ChronoUnit.DAYS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.amqprelay.harness.Fixture;
import io.amqprelay.message.select.Selection;
import io.amqprelay.store.DiskUse;
import io.amqprelay.store.PageQuery;
import java.time.Instant;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class MessageDatabasesIT {
  @RegisterExtension final Fixture site = new Fixture();
  @AutoClose final PeriodSite periods = new PeriodSite(site);
  private final Instant now = Instant.now();

  @Test
  void eachDocumentIsStoredOnceInThePeriodOfItsTime() {
    assertThat(periods.store(message("plain", "a", now))).containsExactly(WRITTEN);
    periods.retain("10d", "1d");

    assertThat(
            periods.store(
                message("plain", "a", now),
                message("old", "a", now.minus(11, DAYS)),
                message("first", "a", now.minus(3, DAYS)),
                message("first", "a", now),
                message("second", "a", now)))
        .containsExactly(EXISTS, EXPIRED, WRITTEN, EXISTS, WRITTEN);
    assertThat(periods.store(message("first", "a", now))).containsExactly(EXISTS);

    assertThat(periods.feeds().diskUse().databases())
        .map(DiskUse.Part::name)
        .map(
            name ->
                site.couch().documents(name).stream()
                    .map(it -> it.get("_id").asText())
                    .toList()
                    .toString())
        .containsExactly("[plain]", "[first]", "[second]");
  }

  @Test
  void aMistypedKeepMakesNoShortPeriodsAndADeletedPlainDatabaseHidesNone() {
    periods.retain("90d", "7d");
    periods.store(message("1", "a", now));
    periods.retain("90s", "10s");
    periods.store(message("2", "a", now));
    assertThat(periods.periods())
        .map(name -> name.substring(name.lastIndexOf('-')))
        .containsExactlyInAnyOrder("-7d", "-1h");

    site.couch().delete(site.messageDb());
    var query = new PageQuery(Selection.ofFeed("a"), 10, null, true);
    assertThat(periods.feeds().page(query).messages()).hasSize(2);
  }

  @Test
  void anothersDatabaseIsNotTakenForTheListOfPeriods() {
    String own = site.messageDb() + "-periods";
    var rights = json("{members: {names: ['billing']}}");
    site.couch().createDb(own);
    site.couch().put(own + "/_security", rights);
    site.couch().put(own + "/january", json("{}"));
    periods.retain("10d", "1d");

    assertThatThrownBy(() -> periods.store(message("1", "a", now)))
        .hasMessageContainingAll(own, "holds other documents");
    assertThat(site.couch().get(own + "/_security")).isEqualTo(rights);
  }

  @Test
  void aPeriodGetsTheRightsAndDesignDocumentsOfThePlainDatabase() {
    var rights = json("{members: {names: ['auditor']}}");
    site.couch().createDb(site.messageDb());
    site.couch().put(site.messageDb() + "/_security", rights);
    site.couch()
        .put(
            site.messageDb() + "/_design/own",
            json(
                "{validate_doc_update: 'function (doc) { if (doc.feed.length > 1) throw {forbidden: 1}; }',"
                    + " _attachments: {note: {content_type: 'text/plain', data: 'aGk='}}}"));
    periods.retain("10d", "1d");

    assertThat(periods.store(message("1", "a", now), message("2", "long", now)))
        .containsExactly(WRITTEN, REFUSED);

    String period = periods.periods().get(0);
    assertThat(period).matches(site.messageDb() + "-[0-9]{8}t000000z-1d");
    assertThat(site.couch().get(period + "/_security")).isEqualTo(rights);
    assertThat(site.couch().bytes(period + "/_design/own/note")).asString().isEqualTo("hi");
    assertThat(site.couch().feed(period, "a", 10)).hasSize(1);
  }
}
