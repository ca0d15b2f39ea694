package io.amqprelay.gateways.webhook;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.amqprelay.client.concurrent.DaemonThreads;
import io.amqprelay.config.CallbackHosts;
import io.amqprelay.gateways.BuiltInDelivery;
import io.amqprelay.gateways.plugin.Delivery;
import io.amqprelay.gateways.plugin.Outcome;
import io.amqprelay.gateways.plugin.Running;
import io.amqprelay.message.where.Verdict;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse.BodySubscribers;
import java.time.Instant;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Posts events to callbacks. No thread waits for a callback, so a silent one costs only its
 * connections.
 */
public final class WebhookSender implements Running {
  /** For filtering and signing, which take a while on a large body. */
  private final ExecutorService workers = Executors.newFixedThreadPool(2);

  private final Supplier<CallbackHosts> hosts;
  private @Nullable HttpClient client;

  /** For requests that wait for DNS, so that they hold up no other. */
  private final ExecutorService lookups = DaemonThreads.pool("callback-lookup");

  /** The hosts are asked for at each attempt, so that a host taken off the list gets no more. */
  public WebhookSender(Supplier<CallbackHosts> hosts) {
    this.hosts = hosts;
  }

  @Override
  public CompletionStage<Outcome> deliver(Delivery delivery) {
    return completedFuture(delivery).thenComposeAsync(this::attempt, workers);
  }

  private CompletionStage<Outcome> attempt(Delivery delivery) {
    Webhook webhook = Webhook.fromJson(delivery.subscription().data());

    Verdict verdict = webhook.judge((BuiltInDelivery) delivery);
    if (!verdict.matches()) {
      String failure = verdict.failure();
      return completedFuture(failure == null ? Outcome.skipped() : Outcome.reject(failure));
    }
    if (!hosts.get().allow(webhook.callback())) {
      return completedFuture(Outcome.retry(webhook.unlisted()));
    }
    Supplier<HttpRequest> request =
        () -> WebhookRequests.of(webhook, delivery.message(), delivery.id(), Instant.now());
    return CallbackUrls.needsLookup(webhook.callback())
        ? CompletableFuture.supplyAsync(request, lookups)
            .thenCompose(this::call)
            .exceptionally(WebhookResponses::outcomeOfFailure)
        : call(request.get());
  }

  /**
   * The outcome depends on the status alone. The timeout is set on the future, since a request's
   * own does not cover a response body that never ends.
   */
  private CompletionStage<Outcome> call(HttpRequest request) {
    AtomicReference<@Nullable Outcome> answered = new AtomicReference<>();
    CompletableFuture<?> exchange =
        client()
            .sendAsync(
                request,
                answer -> {
                  answered.set(
                      WebhookResponses.outcomeOf(
                          answer.statusCode(), answer.headers(), Instant.now()));
                  return BodySubscribers.discarding();
                });
    return exchange
        .copy()
        .orTimeout(WebhookResponses.TIMEOUT.toMillis(), MILLISECONDS)
        .handle(
            (response, failure) -> {
              exchange.cancel(true);
              Outcome outcome = answered.get();
              return outcome != null ? outcome : WebhookResponses.outcomeOfFailure(failure);
            });
  }

  /** Made on first use: it loads TLS, which a relay without subscribers can do without. */
  private synchronized HttpClient client() {
    if (client == null) {
      client =
          HttpClient.newBuilder()
              .version(HttpClient.Version.HTTP_1_1)
              .followRedirects(HttpClient.Redirect.NEVER)
              .build();
    }
    return client;
  }

  @Override
  public void close() {
    workers.shutdownNow();
    lookups.shutdownNow();
  }
}
