package io.amqprelay.harness;

import static io.amqprelay.harness.JsonNodes.json;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * One installation of the relay on a pair of servers: a config database, a command exchange and a
 * message database of its own, clients for them, and its relays. Closing kills the relays.
 */
public class Site implements AutoCloseable {
  private final String prefix;
  private final List<Program> relays = new CopyOnWriteArrayList<>();
  private final ServerPair servers;
  private final PlainCouchClient couch;
  private final Amqp amqp;

  /** Writes the config document, and starts no relay yet. */
  public Site(ServerPair servers) {
    this(servers, "t" + UUID.randomUUID().toString().substring(0, 8));
  }

  /** The same, where names must be known beforehand. Only one site on the pair has the prefix. */
  public Site(ServerPair servers, String prefix) {
    this.prefix = prefix;
    this.servers = servers;
    couch = servers.newCouchClient();
    amqp = servers.newAmqpClient();
    couch.createDb(configDb());
    couch.put(
        configDb() + "/config",
        json(
            "{'command-exchange': '%s', 'event-exchange': '%s', 'message-db': '%s'}",
            commandExchange(), eventExchange(), messageDb()));
  }

  /** A name for a queue, an exchange or a listener that no other site uses. */
  public final String name(String word) {
    return prefix + "-" + word;
  }

  public final String configDb() {
    return name("config");
  }

  public final String messageDb() {
    return name("messages");
  }

  public final String commandExchange() {
    return name("command");
  }

  public final String eventExchange() {
    return name("events");
  }

  public ServerPair servers() {
    return servers;
  }

  public PlainCouchClient couch() {
    return couch;
  }

  public Amqp amqp() {
    return amqp;
  }

  public Rpc rpc() {
    return new Rpc(amqp, commandExchange());
  }

  public Cli cli() {
    return Cli.against(servers, configDb());
  }

  public JsonNode config() {
    return couch.get(configDb() + "/config");
  }

  /** The config document once no queue is being drained, since the end of a drain changes it. */
  public JsonNode settledConfig() {
    return await("no draining queue")
        .until(this::config, config -> config.path("draining").isEmpty());
  }

  public void editConfig(Consumer<ObjectNode> change) {
    couch.edit(configDb(), "config", change);
  }

  public Program startRelay() {
    return startRelay(cli());
  }

  /** Starts a relay, and waits until all of this site's living relays answer. */
  public Program startRelay(Cli cli, String... options) {
    var relay = launchRelay(cli, options);
    rpc().awaitRelays((int) relays.stream().filter(Program::isAlive).count());
    return relay;
  }

  /** Starts a relay without waiting for it. */
  public Program launchRelay(Cli cli, String... options) {
    var relay =
        cli.start(Stream.concat(Stream.of("run"), Stream.of(options)).toArray(String[]::new));
    relays.add(relay);
    return relay;
  }

  /** A spec whose listener and topic exchange are both called {@code id}; it takes every key. */
  public static ObjectNode spec(String id) {
    return (ObjectNode)
        json("{id: '%1$s', exchange: [{exchange: '%1$s'}], binding: [{exchange: '%1$s'}]}", id);
  }

  /** Adds the {@link #spec} for {@code name(word)}, and returns that name. */
  public String listen(String word) {
    rpc().add(spec(name(word)));
    return name(word);
  }

  /** Waits until the message database holds at least this many messages. */
  public void awaitStored(long count) {
    await(count + " stored messages")
        .atMost(Duration.ofMinutes(2))
        .until(() -> couch.count(messageDb()), stored -> stored >= count);
  }

  /**
   * Waits until a database lists at least this many documents, and returns them. A cluster lists
   * one copy of each shard, which can lack the latest writes that the two others have confirmed.
   */
  public List<JsonNode> awaitDocuments(String db, int count) {
    return await(count + " documents in " + db)
        .atMost(Duration.ofMinutes(1))
        .ignoreExceptions()
        .until(() -> couch.documents(db), found -> found.size() >= count);
  }

  /** Waits until a feed has at least this many messages, and returns them all, oldest first. */
  public List<JsonNode> awaitFeed(String feed, int count) {
    var documents =
        new ArrayList<>(
            await(count + " messages in " + feed)
                .atMost(Duration.ofMinutes(1))
                .ignoreExceptions()
                .until(
                    () -> couch.feed(messageDb(), feed, 1_000_000),
                    found -> found.size() >= count));
    Collections.reverse(documents);
    return documents;
  }

  /** The logs of all relays started so far. */
  public String logs() {
    return relays.stream()
        .map(relay -> "--- relay " + relay.pid() + " ---\n" + relay.log())
        .collect(Collectors.joining());
  }

  @Override
  public void close() {
    relays.forEach(Program::close);
    relays.clear();
    amqp.close();
  }
}
