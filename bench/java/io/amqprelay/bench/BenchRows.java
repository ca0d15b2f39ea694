package io.amqprelay.bench;

import static io.amqprelay.bench.BenchRow.Target.NONE;
import static io.amqprelay.bench.BenchRow.Target.atLeast;
import static io.amqprelay.bench.BenchRow.Target.atMost;
import static io.amqprelay.harness.JsonNodes.json;

import io.amqprelay.bench.BenchRow.Target;
import io.amqprelay.bench.FirstPage.Question;
import io.amqprelay.bench.Workload.Ids;
import io.amqprelay.harness.Checkout;
import io.amqprelay.harness.Installed;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;

/**
 * The table's rows. A new one is a {@link Measurement}, a {@link Trial} of it, and a {@link
 * BenchRow} here. The long trials have fewer rounds.
 */
final class BenchRows {
  private static final Workload STANDARD = new Workload(60_000, 200, "classic", 1, Ids.NONE);
  private static final Workload SPREAD = STANDARD.over(5_000);
  private static final String CEILING = "ceiling";

  private BenchRows() {}

  static List<BenchRow> all() {
    return Stream.of(
            draining(),
            exactlyOnce(),
            idle(),
            start(),
            tenfold(),
            largeBodies(),
            publishing(),
            liveStreams(),
            shaped(),
            whereAndDrop(),
            firstPage(),
            afterBurst(),
            readable(),
            spreadDrain(),
            lookUps(),
            retention(),
            transfer(),
            SearchRows.search(),
            SearchRows.cost(),
            DeadLetterMeasurement.rows(),
            fanOut())
        .flatMap(List::stream)
        .toList();
  }

  /** The rounds are even in number, so that each jar goes first as often as the other. */
  static List<BenchRow> against(Path jar) {
    return Stream.concat(
            Stream.of(
                against(jar, "compact JSON", Workload.Shape.FIELDS),
                against(jar, "JSON with spaces", Workload.Shape.FIELDS_WITH_SPACES)),
            SearchRows.against(jar).stream())
        .toList();
  }

  private static BenchRow against(Path jar, String name, Workload.Shape shape) {
    var drain = DrainMeasurement.of(STANDARD.sized(30_000, 200).with(shape));
    var built = new Trial(name, "this jar", 6, drain).rate();
    var other = new Trial(name, "other jar", 6, new OtherJarMeasurement(jar, drain)).rate();
    return new BenchRow(
        "against",
        "classic queue, " + name,
        built,
        jar.getFileName().toString(),
        other,
        atLeast(0.95));
  }

  private static List<BenchRow> draining() {
    var ceiling = new Trial("draining", CEILING, 5, Ceiling.of(STANDARD)).rate();
    var classic = new Trial("draining", "classic", 5, DrainMeasurement.of(STANDARD));
    var quorum = new Trial("draining", "quorum", 5, DrainMeasurement.of(STANDARD.in("quorum", 1)));
    var hundred =
        new Trial("draining", "listeners", 5, DrainMeasurement.of(STANDARD.in("classic", 100)));
    var camel = new Trial("draining", "camel", 3, new CamelDrain(STANDARD.sized(8_000, 200)));
    return List.of(
        new BenchRow("classic", "classic queue", classic.rate(), CEILING, ceiling, atLeast(0.8)),
        new BenchRow("quorum", "quorum queue", quorum.rate(), CEILING, ceiling, atLeast(0.8)),
        new BenchRow("listeners", "100 listeners", hundred.rate(), CEILING, ceiling, atLeast(0.7)),
        new BenchRow("camel", "classic queue", classic.rate(), "Camel", camel.rate(), atLeast(30)),
        new BenchRow("camel", "quorum queue", quorum.rate(), "Camel", camel.rate(), atLeast(30)),
        new BenchRow(
            "memory",
            "resident memory, draining",
            classic.figure(Memory.RESIDENT, "MB"),
            "Camel",
            camel.figure(Memory.RESIDENT, "MB"),
            atMost(1)));
  }

  private static List<BenchRow> exactlyOnce() {
    var random = STANDARD.sized(10_000, 200).with(Ids.RANDOM);
    var filled = new FilledDatabase(random.sized(200_000, 200));
    var scattered = new Trial("once", "scattered", 3, filled.scatteredWrites(random)).rate();
    var ordered = new Trial("once", CEILING, 3, filled.orderedWrites(random)).rate();
    var uuid = new Trial("once", "uuid", 3, filled.drain(random)).rate();
    var uuid7 = new Trial("once", "uuidv7", 3, filled.drain(random.with(Ids.VERSION_7))).rate();
    return List.of(
        new BenchRow(
            "once", "exactly once, random UUIDs", uuid, "random ids", scattered, atLeast(2)),
        new BenchRow("once", "exactly once, random UUIDs", uuid, CEILING, ordered, NONE),
        new BenchRow("once", "exactly once, UUIDv7", uuid7, "random ids", scattered, NONE),
        new BenchRow("once", "exactly once, UUIDv7", uuid7, CEILING, ordered, NONE));
  }

  private static List<BenchRow> idle() {
    var idle = new Trial("idle", "latency", 5, new IdleLatency(STANDARD.sized(100, 200)));
    return List.of(latency(idle, "median", atMost(1.5)), latency(idle, "99th percentile", NONE));
  }

  private static List<BenchRow> start() {
    var packaged =
        new Trial(
            "start",
            "package",
            10,
            new Startup(cli -> Installed.fromPackage().archiveClasses(cli)));
    var bare = new Trial("start", "jar", 10, new Startup(cli -> Installed.fromJar(Checkout.jar())));
    return Stream.of(Startup.HELP, Startup.PUBLISH, Startup.ANSWER)
        .map(
            it ->
                new BenchRow(
                    "start",
                    it,
                    packaged.figure(it, "s"),
                    "no class archive",
                    bare.figure(it, "s"),
                    NONE))
        .toList();
  }

  private static BenchRow latency(Trial idle, String statistic, Target target) {
    return new BenchRow(
        "idle",
        "idle, publish to stored, " + statistic,
        idle.figure("relay " + statistic, "ms"),
        "direct write",
        idle.figure("direct " + statistic, "ms"),
        target);
  }

  private static List<BenchRow> publishing() {
    var both =
        new Trial(
            "publishing", "clients", 3, new PublishingMeasurement(STANDARD.sized(10_000, 200)));
    return List.of(
        new BenchRow(
            "publishing",
            "HTTP publishing, 64 clients",
            both.figure(PublishingMeasurement.HTTP, "/s"),
            "AMQP with confirms",
            both.figure(PublishingMeasurement.AMQP, "/s"),
            NONE));
  }

  private static List<BenchRow> liveStreams() {
    var none = new Trial("live", "no streams", 3, new LiveDrain(STANDARD, 0)).rate();
    var open = new Trial("live", "1,000 streams", 3, new LiveDrain(STANDARD, 1_000));
    var streamed = open.figure(LiveDrain.STREAMED, "/s");
    return List.of(
        new BenchRow(
            "live", "the drain, 1,000 live streams", open.rate(), "no streams", none, atLeast(0.5)),
        new BenchRow(
            "live", "until those streams have it all", streamed, "no streams", none, NONE));
  }

  private static List<BenchRow> tenfold() {
    var backlog = STANDARD.sized(600_000, 200);
    var ceiling = new Trial("tenfold", CEILING, 1, Ceiling.of(backlog));
    var relay = new Trial("tenfold", "relay", 1, DrainMeasurement.watchingHeap(backlog));
    return List.of(
        new BenchRow(
            "tenfold", "ten times the backlog", relay.rate(), CEILING, ceiling.rate(), NONE),
        new BenchRow(
            "tenfold",
            "live heap, 90% of it waiting",
            relay.figure(DrainMeasurement.HEAP_EARLY, "MB"),
            "10% waiting",
            relay.figure(DrainMeasurement.HEAP_LATE, "MB"),
            NONE));
  }

  private static List<BenchRow> largeBodies() {
    var backlog = STANDARD.sized(3_000, 20_000);
    var ceiling = new Trial("large", CEILING, 3, Ceiling.of(backlog)).rate();
    var relay = new Trial("large", "relay", 3, DrainMeasurement.of(backlog)).rate();
    return List.of(new BenchRow("large", "20 kB bodies", relay, CEILING, ceiling, NONE));
  }

  private static List<BenchRow> shaped() {
    var backlog = STANDARD.sized(24_000, 200);
    var command =
        json(
            "{filter: 'n>-1&text=%s', feed: 'in.${routing_key}',"
                + " document: {type: 'post', n: '${body.n}'}}",
            "%");
    var plain = new Trial("shaped", "plain", 5, DrainMeasurement.of(backlog)).rate();
    var shaped = new Trial("shaped", "shaped", 5, DrainMeasurement.shaped(backlog, command)).rate();
    return List.of(
        new BenchRow("shaped", "a template and a filter", shaped, "plain", plain, atLeast(0.9)));
  }

  /** Every message matches and loses one short field, so both sides store nearly the same. */
  private static List<BenchRow> whereAndDrop() {
    var backlog = STANDARD.sized(24_000, 200);
    var command =
        json(
            "{where: 'double(body.n) >= 0 && size(routing_key) > 0',"
                + " drop: ['body.n', 'properties.headers.authorization']}");
    var plain = new Trial("where", "plain", 5, DrainMeasurement.of(backlog)).rate();
    var both = new Trial("where", "where", 5, DrainMeasurement.shaped(backlog, command)).rate();
    return List.of(
        new BenchRow("where", "a where with a drop", both, "plain", plain, atLeast(0.85)));
  }

  private static List<BenchRow> firstPage() {
    var pages =
        new Trial(
            "first-page", "pages", 5, new FirstPage(STANDARD.sized(5_000, 200), Question.FEED));
    return List.of(
        new BenchRow(
            "first-page",
            "a feed's first page, 50,000 documents",
            pages.figure(Question.FEED.large(), "ms"),
            "5,000 documents",
            pages.figure(Question.FEED.small(), "ms"),
            atMost(2)));
  }

  private static List<BenchRow> afterBurst() {
    var view = new Trial("burst", "view", 3, Ceiling.thenQuery(SPREAD));
    var index = new Trial("burst", "index", 3, new ReadAfterDrain(SPREAD, "warm"));
    return List.of(
        new BenchRow(
            "burst",
            "a feed's last ten through the relay, after a burst",
            index.figure(ReadAfterDrain.WAIT, "s"),
            "the view",
            view.figure(BenchDatabase.FIRST_QUERY, "s"),
            atMost(0.2)));
  }

  private static List<BenchRow> readable() {
    var backlog = SPREAD.sized(200_000, 200);
    var ceiling = new Trial("readable", CEILING, 3, Ceiling.of(backlog)).rate();
    var relay = new Trial("readable", "relay", 3, new ReadAfterDrain(backlog, "lazy")).rate();
    return List.of(
        new BenchRow(
            "readable",
            "stored and readable, feed-view lazy",
            relay,
            CEILING,
            ceiling,
            atLeast(0.55)));
  }

  private static List<BenchRow> spreadDrain() {
    var ceiling = new Trial("spread", CEILING, 5, Ceiling.of(SPREAD)).rate();
    var relay = new Trial("spread", "relay", 5, DrainMeasurement.of(SPREAD)).rate();
    return List.of(
        new BenchRow(
            "spread", "classic queue, 5,000 feeds", relay, CEILING, ceiling, atLeast(0.8)));
  }

  private static List<BenchRow> lookUps() {
    var both = new FirstPage(SPREAD.sized(20_000, 200), Question.CORRELATION_ID, Question.PATTERN);
    var pages = new Trial("look-up", "pages", 3, both);
    return List.of(
        lookUp("by correlation id", pages, Question.CORRELATION_ID),
        lookUp("a first page of orders.*", pages, Question.PATTERN));
  }

  private static BenchRow lookUp(String title, Trial pages, Question question) {
    return new BenchRow(
        "look-up",
        title + ", 200,000 documents",
        pages.figure(question.large(), "ms"),
        "20,000 documents",
        pages.figure(question.small(), "ms"),
        atMost(2));
  }

  private static List<BenchRow> transfer() {
    var all = new Trial("transfer", "relay", 3, new TransferMeasurement(STANDARD));
    var export = all.figure(TransferMeasurement.EXPORT, "/s");
    var republish = all.figure(TransferMeasurement.REPUBLISH, "/s");
    var read = all.figure(TransferMeasurement.READ, "/s");
    return List.of(
        new BenchRow("transfer", "export", export, "the drain", all.rate(), atLeast(1)),
        new BenchRow("transfer", "republish", republish, "the drain", all.rate(), atLeast(1)),
        new BenchRow("transfer", "export", export, "CouchDB's own read", read, NONE));
  }

  private static List<BenchRow> retention() {
    var without = new Trial("retention", "without", 5, DrainMeasurement.of(STANDARD)).rate();
    var with = new Trial("retention", "with", 5, RetentionMeasurement.drain(STANDARD)).rate();
    var pages = new Trial("periods", "pages", 3, RetentionMeasurement.firstPage(STANDARD));
    return List.of(
        new BenchRow(
            "retention", "the drain with retention", with, "without", without, atLeast(0.9)),
        new BenchRow(
            "periods",
            "a first page over 52 periods",
            pages.figure(RetentionMeasurement.MANY, "ms"),
            RetentionMeasurement.ONE,
            pages.figure(RetentionMeasurement.ONE, "ms"),
            atMost(3)));
  }

  private static List<BenchRow> fanOut() {
    var redis =
        new Trial(
            "fan-out", "redis", 3, new FanOut(new PubSubServer.RedisAlone(), 1_000, 5_000, 60));
    var relay =
        new Trial(
            "fan-out", "relay", 3, new FanOut(new PubSubServer.SimplePubsub(), 1_000, 5_000, 60));
    return List.of(
        new BenchRow(
            "fan-out",
            "deliveries to 1,000 subscribers",
            relay.rate(),
            "Redis",
            redis.rate(),
            atLeast(0.5)),
        new BenchRow(
            "fan-out",
            "their delay, " + FanOut.DELAY,
            relay.figure(FanOut.DELAY, "ms"),
            "Redis",
            redis.figure(FanOut.DELAY, "ms"),
            NONE));
  }
}
