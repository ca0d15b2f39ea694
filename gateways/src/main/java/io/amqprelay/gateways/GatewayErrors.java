package io.amqprelay.gateways;

import io.amqprelay.client.connect.ServerException;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ExecutionException;

/** The text of failures, as the gateways' status, logs and clients get it. */
public final class GatewayErrors {
  private GatewayErrors() {}

  public static ServerException closed() {
    return new ServerException("the gateway has been closed");
  }

  /** The failure's message on one line, without the wrappers that futures add. */
  public static String reason(Throwable failure) {
    Throwable cause = failure.getCause();
    if (cause != null
        && (failure instanceof CompletionException || failure instanceof ExecutionException)) {
      return reason(cause);
    }
    String message = failure.getMessage();
    return oneLine(message == null || failure instanceof Error ? failure.toString() : message);
  }

  /** A plugin's text, cut to 500 characters and made safe for a log line or a header. */
  public static String oneLine(String text) {
    int end = text.offsetByCodePoints(0, Math.min(500, text.codePointCount(0, text.length())));
    return text.substring(0, end).replaceAll("[\\p{Cc}\\p{Cs}]", " ");
  }
}
