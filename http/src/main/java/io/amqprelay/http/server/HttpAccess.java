package io.amqprelay.http.server;

import io.amqprelay.gateways.auth.ApiKeys;
import io.amqprelay.http.auth.CorsOrigins;
import io.amqprelay.http.auth.TokenSecret;
import org.jspecify.annotations.Nullable;

/**
 * Who may call: the holders of keys and of tokens, and the pages of which other sites.
 *
 * @param logsReads whether each read is logged, with its caller
 */
public record HttpAccess(
    ApiKeys keys, @Nullable TokenSecret tokens, CorsOrigins origins, boolean logsReads) {
  public static HttpAccess byKeys(ApiKeys keys) {
    return new HttpAccess(keys, null, CorsOrigins.NONE, false);
  }

  /** Whether anyone could be allowed to call the route. No other route exists. */
  boolean serves(Route route) {
    return route.right() == null || !keys.isEmpty() || (route.takesTokens() && tokens != null);
  }
}
