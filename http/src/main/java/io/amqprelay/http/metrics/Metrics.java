package io.amqprelay.http.metrics;

import com.fasterxml.jackson.databind.JsonNode;
import io.amqprelay.http.api.LiveStreams;
import io.amqprelay.http.server.Reply;
import io.amqprelay.http.server.Route;
import io.amqprelay.relay.Relay;
import io.amqprelay.relay.write.RelayObserver;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.DistributionSummary;
import io.micrometer.core.instrument.FunctionCounter;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.Meter;
import io.micrometer.core.instrument.Timer;
import io.micrometer.core.instrument.binder.jvm.JvmGcMetrics;
import io.micrometer.core.instrument.binder.jvm.JvmMemoryMetrics;
import io.micrometer.core.instrument.binder.jvm.JvmThreadMetrics;
import io.micrometer.core.instrument.binder.system.FileDescriptorMetrics;
import io.micrometer.core.instrument.binder.system.ProcessorMetrics;
import io.micrometer.core.instrument.binder.system.UptimeMetrics;
import io.micrometer.core.instrument.config.MeterFilter;
import io.micrometer.prometheusmetrics.PrometheusConfig;
import io.micrometer.prometheusmetrics.PrometheusMeterRegistry;
import java.time.Duration;
import java.util.List;
import java.util.OptionalLong;
import java.util.function.Supplier;
import java.util.stream.LongStream;

/** The meters of one relay, which last as long as its process. Thread-safe. */
public final class Metrics implements RelayObserver {
  static final String PREFIX = "amqp.relay.";

  private final PrometheusMeterRegistry registry = newRegistry();
  private final StatusMeters statusMeters = new StatusMeters(registry);

  private final DistributionSummary batches =
      DistributionSummary.builder(PREFIX + "batch.messages")
          .description("Messages in a write to CouchDB")
          .serviceLevelObjectives(1, 3, 10, 30, 100, 300, 1000, 3000)
          .register(registry);
  private final Timer writes =
      Timer.builder(PREFIX + "store")
          .description("The time that a write to CouchDB takes")
          .serviceLevelObjectives(
              LongStream.of(5, 10, 25, 50, 100, 250, 500, 1000, 2500, 5000, 10_000)
                  .mapToObj(Duration::ofMillis)
                  .toArray(Duration[]::new))
          .register(registry);
  private final Counter retries =
      Counter.builder(PREFIX + "store.retries")
          .description("Writes that failed and are tried again")
          .register(registry);
  private final Counter reconnects =
      Counter.builder(PREFIX + "broker.reconnects")
          .description("Connections to RabbitMQ made again after a loss")
          .register(registry);

  /** A field, since a meter holds its source only weakly. */
  private final ProcessHandle process = ProcessHandle.current();

  public Metrics() {
    FunctionCounter.builder("process.cpu", process, Metrics::cpuSeconds)
        .baseUnit("seconds")
        .description("The CPU time that the process has used")
        .register(registry);
    List.of(
            new JvmMemoryMetrics(),
            new JvmGcMetrics(),
            new JvmThreadMetrics(),
            new ProcessorMetrics(),
            new FileDescriptorMetrics(),
            new UptimeMetrics())
        .forEach(binder -> binder.bindTo(registry));
  }

  private static PrometheusMeterRegistry newRegistry() {
    var registry = new PrometheusMeterRegistry(PrometheusConfig.DEFAULT);
    // Two of Micrometer's names break Prometheus's conventions.
    registry
        .config()
        .meterFilter(MeterFilter.deny(id -> id.getName().equals("process.cpu.time")))
        .meterFilter(
            new MeterFilter() {
              @Override
              public Meter.Id map(Meter.Id id) {
                return id.getName().equals("system.cpu.count") ? id.withName("system.cpus") : id;
              }
            });
    return registry;
  }

  private static double cpuSeconds(ProcessHandle process) {
    return process.info().totalCpuDuration().map(time -> time.toMillis() / 1e3).orElse(Double.NaN);
  }

  @Override
  public void wrote(int messages, Duration took) {
    batches.record(messages);
    writes.record(took);
  }

  @Override
  public void retried() {
    retries.increment();
  }

  @Override
  public void reconnected() {
    reconnects.increment();
  }

  public void watch(LiveStreams streams) {
    Gauge.builder(PREFIX + "live.streams", streams::openStreams)
        .description("Live streams that are open")
        .register(registry);
    FunctionCounter.builder(PREFIX + "live.streams.cut", streams, LiveStreams::cutStreams)
        .description("Live streams cut because their clients were furthest behind")
        .register(registry);
  }

  public Route route(Relay relay, HealthProbes health, Supplier<JsonNode> status) {
    RejectedCounter rejected = new RejectedCounter(relay);
    DeadLetterCounter dead = new DeadLetterCounter(relay);
    return Route.open(
        "/metrics",
        call ->
            Reply.text(
                200,
                "text/plain;version=0.0.4;charset=utf-8",
                scrape(status.get(), health.isReady(), rejected.count(), dead.count())));
  }

  private synchronized String scrape(
      JsonNode status, boolean ready, OptionalLong rejected, List<DeadLetterCounter.Counts> dead) {
    statusMeters.update(status, ready, rejected, dead);
    return registry.scrape();
  }
}
