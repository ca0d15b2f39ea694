package io.amqprelay.bench;

import static io.amqprelay.harness.JsonNodes.json;

import com.fasterxml.jackson.databind.JsonNode;
import io.amqprelay.harness.Amqp.Message;
import io.amqprelay.harness.Site;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.UUID;

/** Persistent JSON messages for some feeds, spread evenly over some queues. */
record Workload(
    int count, int bodyBytes, String queueType, int queues, Ids ids, int feeds, Shape shape) {
  /** How the bodies look. */
  enum Shape {
    /** A number and one long string, compact. */
    TEXT,
    /** A dozen fields, compact. */
    FIELDS,
    /** Those fields with the spaces that Python's {@code json.dumps} writes. */
    FIELDS_WITH_SPACES
  }

  /** What the messages have for a {@code message_id}. */
  enum Ids {
    NONE,
    RANDOM,
    VERSION_7;

    String next() {
      UUID random = UUID.randomUUID();
      long clock =
          System.currentTimeMillis() << 16 | 0x7000 | (random.getMostSignificantBits() & 0xfff);
      return switch (this) {
        case NONE -> null;
        case RANDOM -> random.toString();
        case VERSION_7 -> new UUID(clock, random.getLeastSignificantBits()).toString();
      };
    }
  }

  /** A backlog in its queues. Closing deletes them. */
  record Queued(Site site, List<String> queues, String type) implements AutoCloseable {
    /** A listener for each queue, named as it is. */
    List<JsonNode> specs() {
      return queues.stream()
          .map(
              queue ->
                  json(
                      "{id: '%1$s', queue: {queue: '%1$s', arguments: {'x-queue-type': '%2$s'}}}",
                      queue, type))
          .toList();
    }

    @Override
    public void close() {
      queues.forEach(queue -> site.amqp().onChannel(channel -> channel.queueDelete(queue)));
    }
  }

  static final String FIRST_FEED = "user.0";

  Workload(int count, int bodyBytes, String queueType, int queues, Ids ids) {
    this(count, bodyBytes, queueType, queues, ids, 100, Shape.TEXT);
  }

  Workload over(int feedCount) {
    return new Workload(count, bodyBytes, queueType, queues, ids, feedCount, shape);
  }

  Workload sized(int messages, int bytes) {
    return new Workload(messages, bytes, queueType, queues, ids, feeds, shape);
  }

  Workload in(String type, int queueCount) {
    return new Workload(count, bodyBytes, type, queueCount, ids, feeds, shape);
  }

  Workload with(Ids other) {
    return new Workload(count, bodyBytes, queueType, queues, other, feeds, shape);
  }

  Workload with(Shape other) {
    return new Workload(count, bodyBytes, queueType, queues, ids, feeds, other);
  }

  Workload at(Scale scale) {
    return sized(scale.timed(count), bodyBytes);
  }

  String feed(int n) {
    return "user." + n % feeds;
  }

  /** Random words, since CouchDB compresses what it stores and would make light of padding. */
  String body(int n) {
    Random random = new Random(n);
    StringBuilder body = new StringBuilder(start(n));
    while (body.length() < bodyBytes - 2) {
      int letter = random.nextInt(32);
      body.append(letter < 26 ? (char) ('a' + letter) : ' ');
    }
    return body.append("\"}").toString();
  }

  private String start(int n) {
    String fields =
        shape == Shape.TEXT
            ? ""
            : "\"paid\":true,\"total\":%s.5,\"items\":[{\"sku\":\"a%1$s\",\"count\":2},{\"sku\":\"b\",\"count\":1}],\"customer\":{\"id\":%1$s,\"town\":\"Lyon\"},"
                .formatted(n % 997);
    String compact = "{\"n\":" + n + "," + fields + "\"text\":\"";
    return shape == Shape.FIELDS_WITH_SPACES ? compact.replaceAll("[,:]", "$0 ") : compact;
  }

  Message message(int n) {
    Message plain = Message.of(feed(n), body(n));
    var properties = plain.properties().builder().contentType("application/json");
    return new Message(plain.routingKey(), properties.messageId(ids.next()).build(), plain.body());
  }

  /** Fills the queues, each through an exchange of its own name, and waits for the confirms. */
  Queued publish(Site site) {
    List<String> names = new ArrayList<>();
    for (int q = 0; q < queues; q++) {
      String name = site.name("q%02d".formatted(q));
      names.add(name);
      site.amqp()
          .onChannel(
              channel -> {
                channel.exchangeDeclare(name, "fanout");
                channel.queueDeclare(name, true, false, false, Map.of("x-queue-type", queueType));
                return channel.queueBind(name, name, "");
              });
      int first = count * q / queues;
      site.amqp().publish(name, count * (q + 1) / queues - first, n -> message(first + n));
    }
    return new Queued(site, names, queueType);
  }
}
