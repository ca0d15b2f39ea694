package io.amqprelay.e2e.retention;

import static io.amqprelay.harness.JsonNodes.json;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.amqprelay.client.connect.Endpoint;
import io.amqprelay.client.connect.TlsTrust;
import io.amqprelay.harness.Site;
import io.amqprelay.message.document.NewDocument;
import io.amqprelay.relay.Installation;
import io.amqprelay.relay.periods.Period;
import io.amqprelay.relay.read.Feeds;
import io.amqprelay.relay.retention.MessageDatabases;
import io.amqprelay.relay.write.DirectWrites;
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

  MessageDatabases databases() {
    return installation.databases(installation.config(), site.messageDb());
  }

  Feeds feeds() {
    return installation.messages(installation.config()).feeds(null);
  }

  List<DirectWrites.Result.Kind> store(DirectWrites.Item... items) {
    return databases().store(List.of(items)).stream().map(DirectWrites.Result::kind).toList();
  }

  static DirectWrites.Item message(String id, String feed, Instant time) {
    long seq = Period.seqOf(time);
    var document =
        json(
            "{_id: '%1$s', v: 1, feed: '%2$s', seq: %3$d, received: '%4$s', listener: 'events',"
                + " routing_key: '%2$s', properties: {message_id: 'id-%1$s'}, format: 'json',"
                + " body: {}}",
            id, feed, seq, time.truncatedTo(ChronoUnit.MILLIS));
    return new DirectWrites.Item(NewDocument.of((ObjectNode) document, Map.of()), seq);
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
