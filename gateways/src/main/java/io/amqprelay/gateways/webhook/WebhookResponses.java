package io.amqprelay.gateways.webhook;

import static java.time.format.DateTimeFormatter.RFC_1123_DATE_TIME;

import io.amqprelay.gateways.plugin.Outcome;
import java.net.ConnectException;
import java.net.HttpURLConnection;
import java.net.http.HttpHeaders;
import java.nio.channels.UnresolvedAddressException;
import java.time.Duration;
import java.time.Instant;
import java.time.format.DateTimeParseException;
import java.util.concurrent.CompletionException;
import java.util.concurrent.TimeoutException;

/** What a callback's answer, or the lack of one, means for the delivery. */
final class WebhookResponses {
  static final Duration TIMEOUT = Duration.ofSeconds(10);

  private WebhookResponses() {}

  static Outcome outcomeOf(int status, HttpHeaders headers, Instant now) {
    if (status / 100 == 2) {
      return Outcome.delivered();
    } else if (status == HttpURLConnection.HTTP_GONE) {
      return Outcome.disable("the callback answered " + status);
    }
    String hint = status / 100 == 3 ? ", and redirects are not followed" : "";
    return Outcome.retry(
        "the callback answered " + status + hint,
        retryAfter(headers.firstValue("Retry-After").orElse("").strip(), now));
  }

  private static Duration retryAfter(String value, Instant now) {
    if (value.matches("[0-9]{1,18}")) {
      return Duration.ofSeconds(Long.parseLong(value));
    }
    try {
      return Duration.between(now, RFC_1123_DATE_TIME.parse(value, Instant::from));
    } catch (DateTimeParseException absentOrMalformed) {
      return Duration.ZERO;
    }
  }

  static Outcome outcomeOfFailure(Throwable failure) {
    Throwable cause = failure.getCause();
    if (cause != null
        && (failure instanceof CompletionException || failure instanceof ConnectException)) {
      if (cause instanceof UnresolvedAddressException) {
        return Outcome.retry("the callback's host name is not known");
      } else if (failure instanceof CompletionException || cause instanceof ConnectException) {
        return outcomeOfFailure(cause);
      }
    }
    if (failure instanceof TimeoutException) {
      return Outcome.retry("the callback did not answer within " + TIMEOUT.toSeconds() + " s");
    } else if (failure instanceof ConnectException) {
      return Outcome.retry("cannot connect to the callback");
    }
    return Outcome.retry("the call failed: " + failure.getMessage());
  }
}
