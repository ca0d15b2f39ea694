package io.amqprelay.faults;

import static io.amqprelay.harness.JsonNodes.json;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import io.amqprelay.harness.Cli;
import io.amqprelay.harness.Fixture;
import io.amqprelay.harness.JsonNodes;
import io.amqprelay.harness.PlainCouchClient;
import io.amqprelay.harness.Program;
import io.amqprelay.harness.ServerPair;
import io.amqprelay.harness.Site;
import io.amqprelay.harness.proxy.Answer;
import io.amqprelay.harness.proxy.CouchProxy;
import io.amqprelay.harness.proxy.TcpProxy;
import java.time.Duration;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;

/** Each test has a site of its own, whose relays reach both servers through its own proxies. */
@Execution(ExecutionMode.CONCURRENT)
abstract class BehindProxies {
  /** How soon after a server's return the relay must store again. */
  static final Duration RECOVERY = Duration.ofSeconds(15);

  static final Answer UNAVAILABLE = Answer.error(503, "service_unavailable", "in maintenance");

  @RegisterExtension final Fixture site;
  @AutoClose final TcpProxy brokerProxy;
  @AutoClose final CouchProxy couchdb;
  @AutoClose final TcpProxy couchTcpProxy;

  BehindProxies() {
    this(ServerPair.shared());
  }

  BehindProxies(ServerPair servers) {
    site = new Fixture(servers);
    brokerProxy = TcpProxy.to("127.0.0.1", servers.amqpPort());
    couchdb = CouchProxy.to("127.0.0.1", servers.couchPort());
    couchTcpProxy = TcpProxy.to("127.0.0.1", couchdb.port());
  }

  Cli cli() {
    return site.cli()
        .withEnv("AMQP_URL", site.servers().amqpUrl(brokerProxy.port()))
        .withEnv("COUCHDB_URL", site.servers().couchUrl(couchTcpProxy.port()));
  }

  Program startRelay() {
    return site.startRelay(cli());
  }

  /** A relay that exits rather than hide that it ran out of memory. */
  Program startRelayWithHeap(String size) {
    return site.startRelay(cli().withJvmFlags("-Xmx" + size, "-XX:+ExitOnOutOfMemoryError"));
  }

  /** Adds a listener with a queue that the relay owns. */
  Posts listen(String word) {
    return Posts.listen(site, Site.spec(site.name(word)));
  }

  /** Adds a listener with this {@code queue} in its spec. */
  Posts listen(String word, JsonNode queue) {
    return Posts.listen(site, Site.spec(site.name(word)).set("queue", queue));
  }

  /** Adds a listener whose queue has the listener's name and these arguments. */
  Posts listenWithArguments(String word, String arguments) {
    return listen(word, json("{queue: '%s', arguments: %s}", site.name(word), arguments));
  }

  /** Declares a durable queue as its owner's program would. */
  void declare(String queue, Map<String, Object> arguments) {
    site.amqp().onChannel(channel -> channel.queueDeclare(queue, true, false, false, arguments));
  }

  void delete(String queue) {
    site.amqp().onChannel(channel -> channel.queueDelete(queue));
  }

  /** Gives this answer to the writes of messages, and lets all else through. */
  CouchProxy.Script answerWrites(Answer answer) {
    return couchdb.script(request -> request.writesTo(site.messageDb()), answer);
  }

  /** Makes CouchDB refuse the messages whose body has a member {@code bad}, for "no bad posts". */
  void forbidBadPosts(String db) {
    var rule =
        "function (doc) { if (doc.body && doc.body.bad) throw {forbidden: 'no bad posts'}; }";
    site.couch()
        .put(
            PlainCouchClient.escape(db) + "/_design/rules",
            JsonNodes.MAPPER.createObjectNode().put("validate_doc_update", rule));
  }

  String rejectedDb() {
    return site.messageDb() + "-rejected";
  }

  /** Waits until {@code status} names the cause, for the relay or for one of its listeners. */
  void awaitProblem(String cause) {
    await().untilAsserted(() -> assertThat(problems()).containsIgnoringCase(cause));
  }

  void awaitNoProblem() {
    await().untilAsserted(() -> assertThat(problems()).isEmpty());
  }

  /** All that {@code status} says is wrong. */
  String problems() {
    var status = site.rpc().status();
    return Stream.concat(
            status.get("problems").valueStream(),
            status.get("listeners").valueStream().map(listener -> listener.path("error")))
        .filter(JsonNode::isTextual)
        .map(JsonNode::asText)
        .collect(Collectors.joining("\n"));
  }
}
