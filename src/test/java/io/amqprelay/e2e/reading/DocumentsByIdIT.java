package io.amqprelay.e2e.reading;

import static io.amqprelay.harness.JsonNodes.json;
import static org.assertj.core.api.Assertions.assertThat;

import io.amqprelay.client.connect.Endpoint;
import io.amqprelay.client.connect.TlsTrust;
import io.amqprelay.client.couch.CouchClient;
import io.amqprelay.harness.Fixture;
import io.amqprelay.message.json.Json;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class DocumentsByIdIT {
  @RegisterExtension final Fixture site = new Fixture();

  @Test
  void eachIdGetsItsWinningRevisionInOrderAcrossTheRequestsUntilTheReaderStops() {
    List<String> ids = IntStream.range(0, 700).mapToObj(n -> "m" + n).toList();
    List<String> expected = new ArrayList<>(ids.stream().map(id -> id + " 1-a").toList());
    var body = Json.object().put("new_edits", false);
    var documents = body.putArray("docs");
    ids.stream()
        .filter(id -> !id.equals("m400"))
        .forEach(id -> documents.add(json("{_id: '%s', _rev: '1-a'}", id)));
    expected.set(400, "none");
    documents.add(json("{_id: 'm130', _rev: '1-b'}"));
    expected.set(130, "m130 1-b");
    site.couch().createDb(site.messageDb());
    site.couch().post(site.messageDb() + "/_bulk_docs", body);

    var endpoint = Endpoint.parse(site.servers().couchUrl(), "test", "http", 5984, 6984);
    try (var couch = new CouchClient(endpoint, new TlsTrust(null))) {
      for (int wanted : List.of(1, 125, 126, 131, 200, 255, 401, 699, 700)) {
        List<String> read = new ArrayList<>();
        couch
            .database(site.messageDb())
            .queries()
            .smallDocumentsWithIds(
                ids,
                it -> {
                  read.add(
                      it.isObject()
                          ? it.get("_id").asText() + " " + it.get("_rev").asText()
                          : "none");
                  return read.size() < wanted;
                });
        assertThat(read).isEqualTo(expected.subList(0, wanted));
      }
    }
  }
}
