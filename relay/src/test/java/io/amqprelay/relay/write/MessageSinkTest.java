package io.amqprelay.relay.write;

import static io.amqprelay.relay.write.DeliveryOutcome.FILTERED;
import static io.amqprelay.relay.write.DeliveryOutcome.REJECTED;
import static io.amqprelay.relay.write.DeliveryOutcome.STORED;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.amqprelay.client.concurrent.DaemonThreads;
import io.amqprelay.client.concurrent.Deadline;
import io.amqprelay.client.concurrent.MemoryBudget;
import io.amqprelay.client.concurrent.MemoryLimiter;
import io.amqprelay.client.connect.ServerException;
import io.amqprelay.config.ListenSpec;
import io.amqprelay.message.command.ListenCommand;
import io.amqprelay.message.json.Json;
import io.amqprelay.message.protobuf.DescriptorSet;
import io.amqprelay.store.Appender;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BooleanSupplier;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** Sinks, writers and their threads together, on databases in memory. */
@Timeout(30)
class MessageSinkTest {
  private static final byte[] NINE_MIB = new byte[9 << 20];
  private static final Duration MAX_WAIT = Duration.ofMillis(200);

  private final ExecutorService executor = DaemonThreads.pool("test");
  private final MemoryLimiter messageMemory = new MemoryLimiter(MemoryBudget.WRITES);
  private final MemoryLimiter rejectedMemory = new MemoryLimiter(MemoryBudget.REJECTED_WRITES);
  private final List<DatabaseWriter> writers = new CopyOnWriteArrayList<>();
  private final AtomicInteger becameReady = new AtomicInteger();
  private final FakeDestination db = new FakeDestination();
  private final FakeDestination rejectedDb = new FakeDestination();
  private final Map<String, String> inBroker = new ConcurrentHashMap<>();
  private volatile boolean brokerRefuses;
  private final RejectionSink rejections =
      new RejectionSink(
          () -> "db-rejected",
          name -> start(rejectedDb, null),
          () -> new MemoryAccount(rejectedMemory, MAX_WAIT),
          new UnredactedBodyWriter(this::publish, DaemonThreads.pool("test", 1)));
  private final MessageSink sink = sinkFor(db);

  @AfterEach
  void stop() {
    writers.forEach(DatabaseWriter::stop);
  }

  @Test
  void aWriterRecoversFromAFailureAndStartsNoWriteOnceStopped() {
    var writer = writers.get(0);
    awaitTrue(() -> becameReady.get() == 1 && db.prepared == 1);

    db.status = ids -> 503;
    var first = deliver(sink, new FakeDelivery("a"));
    awaitTrue(() -> db.requests.size() > 1);
    assertThat(writer.state()).isEqualTo(DatabaseWriter.State.RECOVERING);
    assertThat(sink.ready()).isFalse();
    assertThat(sink.problemFor("listener")).isEqualTo("answered 503");
    assertThat(first.acked).isNull();

    db.status = ids -> 201;
    awaitTrue(() -> first.acked == STORED && sink.ready() && becameReady.get() == 2);
    assertThat(sink.problem()).isNull();

    writer.stop();
    awaitTrue(writer::isIdle);
    deliver(sink, new FakeDelivery("b"));
    assertThat(writer.isIdle()).isTrue();
    assertThat(db.stored).containsExactly("a");
  }

  @Test
  void aDatabaseIsNotReadyUntilItTakesAWrite() {
    var down = new FakeDestination();
    down.status = ids -> 202;
    var waiting =
        new MessageSink(
            "db",
            start(down, rejections),
            account(),
            rejections,
            () -> true,
            DescriptorSet.Source.NONE);

    awaitTrue(() -> "answered 202".equals(waiting.problem()));
    assertThat(waiting.awaitReady(Deadline.now())).isFalse();
  }

  @Test
  void whatTheFilterDropsIsAckedAndWhatItCannotJudgeIsSetAside() {
    var spec = "{\"command\": {\"filter\": \"kind=post\"}}";
    var command = ListenSpec.read(Json.readCommand(spec.getBytes(UTF_8)), "").command();
    var dropped = new FakeDelivery("dropped");
    var notJson = new FakeDelivery("text", "listener", "hello".getBytes(UTF_8));

    sink.accept(dropped.received, command, dropped);
    sink.accept(notJson.received, command, notJson);

    assertThat(dropped.acked).isEqualTo(FILTERED);
    awaitTrue(() -> notJson.acked == REJECTED);
    assertThat(rejectedDb.stored).containsExactly("text");
    assertThat(db.stored).isEmpty();
  }

  @Test
  void anUnwritableRejectedDatabaseStopsOnlyTheListenerThatNeedsIt() {
    rejectedDb.status = ids -> 503;
    var refused = new ArrayList<FakeDelivery>();
    for (int n = 0; n < 6; n++) {
      db.rowErrors.put("bad" + n, "forbidden");
      refused.add(deliver(sink, new FakeDelivery("bad" + n, "large", NINE_MIB)));
    }
    awaitTrue(() -> refused.stream().filter(it -> it.givenBack).count() == 5);
    awaitTrue(() -> sink.problemFor("large") != null);

    var other = deliver(sink, new FakeDelivery("good", "other", NINE_MIB));
    awaitTrue(() -> other.acked == STORED);
    assertThat(refused).allMatch(it -> it.acked == null);
    assertThat(sink.readyFor("large")).isFalse();
    assertThat(sink.problemFor("large")).contains("stays in the queue", "db-rejected", "503");
    assertThat(sink.readyFor("other")).isTrue();
    assertThat(sink.problemFor("other")).isNull();

    rejectedDb.status = ids -> 201;
    awaitTrue(() -> refused.stream().anyMatch(it -> it.acked == REJECTED));
    awaitTrue(() -> sink.readyFor("large") && sink.problemFor("large") == null);
  }

  @Test
  void aHungWriteStopsOnlyItsOwnDatabaseAndNeverTheCaller() {
    var answer = new CompletableFuture<Integer>();
    db.status = ids -> answer.join();
    var held =
        IntStream.range(0, 6)
            .mapToObj(n -> deliver(sink, new FakeDelivery("n" + n, "listener", NINE_MIB)))
            .toList();

    assertThat(held)
        .map(it -> it.givenBack)
        .containsExactly(false, false, false, false, true, true);
    awaitTrue(() -> db.requests.size() == 3);
    assertThat(sink.ready()).isFalse();
    assertThat(sink.problem()).contains("memory");
    var other = deliver(sinkFor(new FakeDestination()), new FakeDelivery("b", "other", NINE_MIB));
    awaitTrue(() -> other.acked == STORED);
    assertThat(db.requests).as("three writes at a time").hasSize(3);

    answer.complete(201);
    awaitTrue(() -> held.stream().limit(4).allMatch(it -> it.acked == STORED) && sink.ready());
  }

  @Test
  void oneDatabasesHugeMessageLeavesTheOthersTheirReserve() {
    db.status = ids -> 503;
    deliver(sink, new FakeDelivery("huge", "listener", new byte[60 << 20]));

    var other = deliver(sinkFor(new FakeDestination()), new FakeDelivery("small"));

    awaitTrue(() -> other.acked == STORED);
  }

  @Test
  void aBodyThatCannotBeRedactedIsAckedOnlyOnceTheBrokerHasIt() {
    var command = ListenCommand.read(Json.object().put("drop", "body.pin"), "command");
    var unreadable = new FakeDelivery("text", "listener", "pin=1234".getBytes(UTF_8));
    brokerRefuses = true;

    sink.accept(unreadable.received, command, unreadable);

    awaitTrue(() -> sink.problemFor("listener") != null);
    assertThat(sink.problemFor("listener")).contains("stays in the queue", "nack");
    assertThat(rejectedDb.stored).containsExactly("text");
    assertThat(unreadable.acked).isNull();
    var next = deliver(sink, new FakeDelivery("next"));
    awaitTrue(() -> next.acked == STORED);

    brokerRefuses = false;
    awaitTrue(() -> unreadable.acked == REJECTED);
    assertThat(inBroker).isEqualTo(Map.of("text", "pin=1234"));
  }

  @Test
  void aBodyThatTheBrokerNeverTakesGoesBackWithItsChannel() {
    var command = ListenCommand.read(Json.object().put("drop", "body.pin"), "command");
    var unreadable = new FakeDelivery("text", "listener", "pin=1234".getBytes(UTF_8));
    brokerRefuses = true;
    sink.accept(unreadable.received, command, unreadable);
    awaitTrue(() -> sink.problemFor("listener") != null);

    unreadable.channelOpen = false;

    awaitTrue(() -> unreadable.givenBack);
    assertThat(unreadable.acked).isNull();
  }

  private void publish(String id, byte[] body) {
    if (brokerRefuses) {
      throw new ServerException("nack");
    }
    inBroker.put(id, new String(body, UTF_8));
  }

  private MessageSink sinkFor(FakeDestination destination) {
    var made =
        new MessageSink(
            "db",
            start(destination, rejections),
            account(),
            rejections,
            () -> true,
            DescriptorSet.Source.NONE);
    assertThat(made.awaitReady(Deadline.in(Duration.ofSeconds(10)))).isTrue();
    return made;
  }

  private MemoryAccount account() {
    return new MemoryAccount(messageMemory, MAX_WAIT);
  }

  private DatabaseWriter start(Appender destination, BatchWriter.RefusalHandler refusals) {
    var writer =
        new DatabaseWriter(
            destination, refusals, executor, RelayObserver.NONE, becameReady::incrementAndGet);
    writers.add(writer);
    return writer.start();
  }

  private static FakeDelivery deliver(MessageSink to, FakeDelivery delivery) {
    to.accept(delivery.received, ListenCommand.NONE, delivery);
    return delivery;
  }

  private static void awaitTrue(BooleanSupplier condition) {
    assertThat(Deadline.in(Duration.ofSeconds(10)).await(condition)).isTrue();
  }
}
