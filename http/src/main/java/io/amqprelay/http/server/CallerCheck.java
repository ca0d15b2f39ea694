package io.amqprelay.http.server;

import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import io.amqprelay.gateways.auth.Right;
import io.amqprelay.http.auth.FeedToken;
import io.amqprelay.http.auth.TokenSecret;
import io.amqprelay.message.json.Json;
import io.javalin.http.Context;
import java.io.IOException;
import java.time.Instant;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Lets a call through only with a key that has its route's right, or a token that it takes. */
record CallerCheck(HttpAccess access) {
  static final String HEADER = "X-API-Key";
  static final String TOKEN_PARAMETER = "token";

  private static final String BEARER = "Bearer ";

  /**
   * Returns the token that the call is limited to, if any. A key comes first, since a proxy may add
   * an Authorization header of its own.
   */
  @Nullable FeedToken check(Route route, Context request, RequestBody body) {
    Right needed = route.right();
    if (needed == null) {
      return null;
    }
    String header = request.header(HEADER);
    String key =
        header == null && route.takesKeyInBody()
            ? keyIn(body.bytes(RequestBody.MAX_BYTES))
            : header;
    String token = key == null ? tokenIn(request) : null;
    if (token != null) {
      return checkToken(route, token);
    }
    Set<Right> rights = access.keys().rights(key);
    if (rights.isEmpty()) {
      String orToken = route.takesTokens() && access.tokens() != null ? ", or a token" : "";
      throw new HttpError(
          401, key == null ? "send an API key in " + HEADER + orToken : "the API key is not known");
    }
    if (!rights.contains(needed) && !rights.contains(route.otherRight())) {
      throw new HttpError(403, "the API key lacks the right " + needed.word());
    }
    return null;
  }

  private static @Nullable String tokenIn(Context request) {
    String header = request.header("Authorization");
    return header != null && header.regionMatches(true, 0, BEARER, 0, BEARER.length())
        ? header.substring(BEARER.length())
        : request.queryParam(TOKEN_PARAMETER);
  }

  private FeedToken checkToken(Route route, String text) {
    TokenSecret secret = access.tokens();
    if (secret == null) {
      throw new HttpError(
          401,
          "send an API key in %s; tokens are off until %s is set"
              .formatted(HEADER, TokenSecret.VARIABLE));
    }
    FeedToken token = secret.verify(text.strip(), Instant.now());
    if (!route.takesTokens()) {
      throw new HttpError(403, "a token only reads its feeds; this route needs an API key");
    }
    return token;
  }

  /** The sender is not authenticated yet, so no tree is built. No error quotes the secret body. */
  private static @Nullable String keyIn(byte[] body) {
    try (JsonParser parser = Json.MAPPER.createParser(body)) {
      parser.nextToken();
      for (String name = parser.nextFieldName(); name != null; name = parser.nextFieldName()) {
        if (parser.nextToken() == JsonToken.VALUE_STRING && name.equals("key")) {
          return parser.getText();
        }
        parser.skipChildren();
      }
      return null;
    } catch (IOException e) {
      throw new HttpError(400, "the body is not valid JSON, so no key can be read from it");
    }
  }
}
