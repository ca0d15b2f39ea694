package io.amqprelay.e2e.retention;

import static io.amqprelay.harness.JsonNodes.json;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.amqprelay.client.connect.Endpoint;
import io.amqprelay.client.connect.TlsTrust;
import io.amqprelay.harness.Site;
import io.amqprelay.message.document.NewDocument;
import io.amqprelay.relay.Installation;
import io.amqprelay.store.AppendOutcome;
import io.amqprelay.store.Appender;
import io.amqprelay.store.MessageStore;
import io.amqprelay.store.NewMessage;
import io.amqprelay.store.periods.Period;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Map;

/** A site's periods, through the relay's own classes and through plain HTTP. */
final class PeriodSite implements AutoCloseable {
  private final Site site;
  final Installation installation;

  PeriodSite(Site site) {
    this.site = site;
    var couch = Endpoint.parse(site.servers().couchUrl(), "test", "http", 5984, 6984);
    installation = Installation.of(couch, new TlsTrust(null), site.configDb(), settings -> null);
  }

  void retain(String keep, String period) {
    var rules = json("{'%s': {keep: '%s', period: '%s'}}", site.messageDb(), keep, period);
    site.editConfig(config -> config.set("retention", rules));
  }

  MessageStore feeds() {
    return installation.messages(installation.config()).get(null);
  }

  List<AppendOutcome.Kind> store(NewMessage... items) {
    return feeds().appender(Appender.Observer.NONE).appendOrThrow(List.of(items)).stream()
        .map(AppendOutcome::kind)
        .toList();
  }

  static NewMessage message(String id, String feed, Instant time) {
    long seq = Period.seqOf(time);
    var document =
        json(
            "{_id: '%1$s', v: 1, feed: '%2$s', seq: %3$d, received: '%4$s', listener: 'events',"
                + " routing_key: '%2$s', properties: {message_id: 'id-%1$s'}, format: 'json',"
                + " body: {}}",
            id, feed, seq, time.truncatedTo(ChronoUnit.MILLIS));
    return new NewMessage(NewDocument.of((ObjectNode) document, Map.of()), seq, true);
  }

  /** The names of the periods' databases, and of their indexes. */
  List<String> names() {
    return site.couch()
        .get("_all_dbs")
        .valueStream()
        .map(JsonNode::asText)
        .filter(name -> name.startsWith(site.messageDb() + "-2"))
        .toList();
  }

  List<String> periods() {
    return names().stream().filter(name -> !name.endsWith("-index")).toList();
  }

  List<JsonNode> documentsInPeriods() {
    return periods().stream().flatMap(name -> site.couch().documents(name).stream()).toList();
  }

  @Override
  public void close() {
    installation.couch().close();
  }
}
