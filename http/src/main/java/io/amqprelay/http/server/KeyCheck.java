package io.amqprelay.http.server;

import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import io.amqprelay.config.json.Json;
import io.amqprelay.gateways.auth.ApiKeys;
import io.amqprelay.gateways.auth.Right;
import java.io.IOException;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Lets a call through only with a key that has its route's right. */
record KeyCheck(ApiKeys keys) {
  static final String HEADER = "X-API-Key";

  void check(Route route, @Nullable String header, RequestBody body) {
    Right needed = route.right();
    if (needed == null) {
      return;
    }
    String key =
        header == null && route.takesKeyInBody()
            ? keyIn(body.bytes(RequestBody.MAX_BYTES))
            : header;
    Set<Right> rights = keys.rights(key);
    if (rights.isEmpty()) {
      throw new HttpError(
          401, key == null ? "send an API key in " + HEADER : "the API key is not known");
    }
    if (!rights.contains(needed)) {
      throw new HttpError(403, "the API key lacks the right " + needed.word());
    }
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
