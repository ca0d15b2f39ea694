package io.amqprelay.config;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.amqprelay.message.command.DatabaseName;
import io.amqprelay.message.json.ConfigException;
import io.amqprelay.message.json.Fields;
import io.amqprelay.message.json.Json;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The config document's keys that hold for the whole relay.
 *
 * @param queueType of the durable queues that the relay creates; null leaves it to the virtual host
 * @param lazyFeedView whether the feed view is left to its first reader
 * @param retention by database name; without a rule, messages are kept for ever
 */
public record RelaySettings(
    String amqpHost,
    int amqpPort,
    String commandExchange,
    String messageDb,
    int maxMessageBytes,
    List<String> allowedDbs,
    @Nullable QueueKind queueType,
    boolean lazyFeedView,
    Map<String, RetentionRule> retention) {
  public static final RelaySettings DEFAULTS =
      new RelaySettings(
          "localhost",
          5672,
          "amqp-relay-command",
          "amqp-messages",
          128 << 20,
          List.of(),
          null,
          false,
          Map.of());

  /** RabbitMQ cannot be set to take a larger message. */
  public static final int LARGEST_MESSAGE = 512 << 20;

  /** Reads only the keys that lead to the running relays, which report a mistake in another. */
  public static RelaySettings ofBrokerKeys(JsonNode document) {
    Fields all = new Fields(document, "");
    ObjectNode keys = Json.object();
    for (String key : List.of("amqp-host", "amqp-port", "command-exchange")) {
      keys.set(key, all.value(key));
    }
    return read(new Fields(keys, ""));
  }

  static RelaySettings read(Fields fields) {
    String host = name(fields, "amqp-host", DEFAULTS.amqpHost);
    int port = fields.number("amqp-port", 1, 65_535, DEFAULTS.amqpPort);
    // Other text is no mistake, since an AMQP URL may leave it unused. Connecting to it names it.
    HostAndPort broker = HostAndPort.parse(host, "amqp");
    String messageDb =
        DatabaseName.check(
            name(fields, "message-db", DEFAULTS.messageDb), fields.path("message-db"));
    List<String> allowedDbs = fields.list("allowed-dbs", DatabaseName::read);
    return new RelaySettings(
        broker == null ? host : broker.hostInUrl(),
        broker == null ? port : broker.portOr(port),
        name(fields, "command-exchange", DEFAULTS.commandExchange),
        messageDb,
        fields.number("max-message-bytes", 1, LARGEST_MESSAGE, DEFAULTS.maxMessageBytes),
        allowedDbs,
        queueType(fields),
        lazyFeedView(fields),
        RetentionRule.readAll(fields, databases(messageDb, allowedDbs)));
  }

  private static boolean lazyFeedView(Fields fields) {
    String mode = requireNonNullElse(fields.text("feed-view"), "warm").strip();
    if (!mode.equalsIgnoreCase("warm") && !mode.equalsIgnoreCase("lazy")) {
      throw fields.error("feed-view", "must be warm or lazy");
    }
    return mode.equalsIgnoreCase("lazy");
  }

  private static @Nullable QueueKind queueType(Fields fields) {
    String type = fields.text("queue-type");
    if (type == null) {
      return null;
    }
    return Stream.of(QueueKind.QUORUM, QueueKind.CLASSIC)
        .filter(kind -> kind.value().equalsIgnoreCase(type.strip()))
        .findFirst()
        .orElseThrow(
            () ->
                fields.error(
                    "queue-type",
                    "must be quorum or classic; leave it out to get the virtual host's default"));
  }

  /** The databases that a listener or a query may name, the message database first. */
  public List<String> databases() {
    return databases(messageDb, allowedDbs);
  }

  private static List<String> databases(String messageDb, List<String> allowedDbs) {
    return Stream.concat(Stream.of(messageDb), allowedDbs.stream()).distinct().toList();
  }

  /**
   * The database that a listener or a query names, or the message database if it names none.
   *
   * @throws ConfigException starting with {@code key}, if it is not allowed
   */
  public String database(@Nullable String name, String key) {
    if (name != null && !name.equals(messageDb) && !allowedDbs.contains(name)) {
      throw new ConfigException(
          key, name + " is not in the config document's allowed-dbs; add it there");
    }
    return requireNonNullElse(name, messageDb);
  }

  static String name(Fields fields, String key, String fallback) {
    String name = requireNonNullElse(fields.name(key), fallback);
    if (name.isBlank()) {
      throw fields.error(key, "is empty; leave it out to get " + fallback);
    }
    return name;
  }

  /** The document that a relay writes where there is none. */
  static ObjectNode defaultDocument() {
    return Json.object()
        .put("amqp-host", DEFAULTS.amqpHost)
        .put("amqp-port", DEFAULTS.amqpPort)
        .put("command-exchange", DEFAULTS.commandExchange)
        .put("message-db", DEFAULTS.messageDb)
        .set("listen", Json.array());
  }
}
