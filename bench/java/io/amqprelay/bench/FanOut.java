package io.amqprelay.bench;

import io.amqprelay.harness.SocketClient;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.locks.LockSupport;

/**
 * One publisher and many subscribers to one channel. A burst gives the deliveries a second; then
 * messages at a steady pace, well below that, give the delay from sending to each delivery.
 */
record FanOut(PubSubServer server, int subscribers, int burst, int paced) implements Measurement {
  static final String DELAY = "99th percentile";

  private static final String DATA = "{\"text\":\"" + "x".repeat(189) + "\"}";
  private static final long PACE_NANOS = 50_000_000;

  @Override
  public Map<String, Double> take(BenchRelay relay, Scale scale) throws Exception {
    int port = server.open(relay);
    byte[] publication = server.publication(DATA);
    try (var group =
            new SubscriberGroup(port, subscribers, server.subscription(), server.subscribed());
        var publisher = new SocketClient(port)) {
      publisher.write(server.login());
      byte[] delivery = server.delivery(DATA);

      int count = scale.timed(burst);
      byte[][] copies = new byte[count][];
      Arrays.fill(copies, publication);
      byte[] all = SocketClient.join(copies);
      long began = System.nanoTime();
      var writing = CompletableFuture.runAsync(() -> publisher.write(all));
      group.receive(delivery, count, (first, end) -> {});
      double seconds = (System.nanoTime() - began) / 1e9;
      writing.get();
      server.settle(relay, count);

      List<Double> delays = delays(group, publisher, scale.timed(paced));
      server.settle(relay, scale.timed(paced));
      return Map.of(
          Trial.RATE,
          (double) count * subscribers / seconds,
          DELAY,
          RoundFigures.percentile(delays, 99));
    }
  }

  /** In milliseconds, from when each message was due, so that a late publisher hides nothing. */
  private List<Double> delays(SubscriberGroup group, SocketClient publisher, int count)
      throws Exception {
    byte[] publication = server.publication(DATA);
    long began = System.nanoTime() + PACE_NANOS;
    var writing =
        CompletableFuture.runAsync(
            () -> {
              for (int n = 0; n < count; n++) {
                for (long left; (left = began + n * PACE_NANOS - System.nanoTime()) > 0; ) {
                  LockSupport.parkNanos(left);
                }
                publisher.write(publication);
              }
            });
    List<Double> delays = new ArrayList<>();
    group.receive(
        server.delivery(DATA),
        count,
        (first, end) -> {
          for (int n = first; n < end; n++) {
            delays.add((System.nanoTime() - began - n * PACE_NANOS) / 1e6);
          }
        });
    writing.get();
    return delays;
  }

  @Override
  public void close() {
    server.close();
  }
}
