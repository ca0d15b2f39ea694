package io.amqprelay.http.api;

import com.fasterxml.jackson.databind.JsonNode;
import io.amqprelay.http.auth.FeedToken;
import io.amqprelay.http.server.HttpCall;
import io.amqprelay.http.server.HttpError;
import io.amqprelay.message.select.Selection;
import io.amqprelay.message.visible.VisibleFields;
import io.amqprelay.relay.AllowedStores;
import io.amqprelay.store.MessageStore;
import java.util.List;
import java.util.stream.Stream;

/** Holds a call to its token's database and fields. A call with a key passes each unchanged. */
final class TokenLimits {
  private static final List<String> WHERE_VARIABLES =
      List.of("body", "properties", "routing_key", "exchange", "listener");

  private TokenLimits() {}

  /** The feeds of the database that the call's token names, or else its query. */
  static MessageStore store(HttpCall call, AllowedStores messages) {
    FeedToken token = call.token();
    if (token == null) {
      return messages.get(call.query("db"));
    } else if (token.db() != null && !messages.names().contains(token.db())) {
      throw new HttpError(403, "the token's db is not in the config document's allowed-dbs");
    }
    return messages.get(token.db());
  }

  /** The selection as the caller sees it. The index finds ids, so a hidden id is refused. */
  static Selection limit(HttpCall call, Selection selection) {
    FeedToken token = call.token();
    if (token == null) {
      return selection;
    }
    for (String id : List.of("correlation_id", "message_id")) {
      if (call.hasQuery(id) && !token.fields().showsWhole("properties", id)) {
        throw hidden("properties." + id);
      }
    }
    return selection.withVisibility(token.visibility());
  }

  static JsonNode visiblePart(HttpCall call, JsonNode document) {
    FeedToken token = call.token();
    return token == null ? document : token.visibility().of(document);
  }

  static void requireWholeBody(HttpCall call) {
    FeedToken token = call.token();
    if (token != null && !token.fields().showsWhole("body")) {
      throw hidden("body");
    }
  }

  /** Names each field that the selection's conditions ask about, and find missing for the token. */
  static Stream<String> warnings(Selection selection) {
    if (selection.visibility() == null) {
      return Stream.of();
    }
    VisibleFields fields = selection.visibility().fields();
    return WHERE_VARIABLES.stream()
        .filter(name -> !fields.showsAnyOf(name))
        .filter(
            name ->
                selection.where().reads(name)
                    || (name.equals("body") && selection.filter().readsBody()))
        .map(name -> "the token does not show %s, so a condition finds it empty".formatted(name));
  }

  private static HttpError hidden(String path) {
    return new HttpError(403, "the token does not show " + path + "; name it in the claim fields");
  }
}
