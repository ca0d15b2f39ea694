package io.amqprelay.http.server;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.amqprelay.http.auth.FeedToken;
import io.amqprelay.message.json.Fields;
import io.amqprelay.message.json.Json;
import io.javalin.http.Context;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.LongConsumer;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.eclipse.jetty.util.UrlEncoded;
import org.jspecify.annotations.Nullable;

/**
 * One request, owned by the thread that answers it. What is wrong with it is thrown as an {@link
 * HttpError} or a {@code ConfigException}, which a handler need not catch.
 */
public final class HttpCall {
  private final Context context;
  private final RequestBody body;
  private final @Nullable FeedToken token;
  private final String caller;
  private final Map<String, List<String>> query = new LinkedHashMap<>();

  HttpCall(Context context, RequestBody body, @Nullable FeedToken token, String caller) {
    this.caller = caller;
    this.token = token;
    this.context = context;
    this.body = body;
    String text = requireNonNullElse(context.queryString(), "");
    try {
      // Javalin drops a value that it cannot decode, and a dropped filter matches everything.
      UrlEncoded.decodeUtf8To(text, 0, text.length(), this::addParameter, false, false, false);
    } catch (IllegalArgumentException e) {
      throw new HttpError(400, "the query is not percent-encoded; write a % as %25");
    }
    query.remove(CallerCheck.TOKEN_PARAMETER);
    if (token != null && !queries("db").stream().allMatch(name -> name.equals(token.db()))) {
      throw new HttpError(
          403, "db: a token reads only the database in its claim db, or else the message database");
    }
  }

  /** The API key in the request's header, if there is one. */
  public @Nullable String key() {
    return header(CallerCheck.HEADER);
  }

  /** The name of the caller's key. */
  public String caller() {
    return caller;
  }

  /**
   * Takes the members of a JSON body for parameters too, in any spelling of the {@code known} ones.
   * Returns those that are left out of this.
   */
  public ObjectNode takeBodyAsQuery(List<String> known, String... leftOut) {
    ObjectNode rest = Json.object();
    UnaryOperator<String> spelled =
        name ->
            known.stream()
                .filter(it -> Fields.fold(it).equals(Fields.fold(name)))
                .findFirst()
                .orElse(name);
    Map<String, List<String>> given = new LinkedHashMap<>(query);
    query.clear();
    given.forEach(
        (name, values) -> values.forEach(value -> addParameter(spelled.apply(name), value)));
    JsonNode members = command().length == 0 ? Json.object() : json();
    if (!members.isObject()) {
      throw new HttpError(400, "the body must be a JSON object, or empty");
    }
    members.forEachEntry(
        (name, value) -> {
          if (List.of(leftOut).contains(name)) {
            rest.set(name, value);
          } else if (value.isContainerNode() && value.isEmpty()) {
            throw new HttpError(400, name + ": is empty; give a value, or leave it out");
          } else if (!value.isNull()) {
            (value.isArray() ? value.valueStream() : Stream.of(value))
                .forEach(
                    it ->
                        addParameter(
                            spelled.apply(name), it.isValueNode() ? it.asText() : it.toString()));
          }
        });
    return rest;
  }

  /** A query parameter that is true or false; false if it is absent. */
  public boolean flag(String name) {
    String text = requireNonNullElse(query(name), String.valueOf(hasQuery(name)));
    if (!text.matches("true|false")) {
      throw new HttpError(400, name + ": must be true or false");
    }
    return text.equals("true");
  }

  /** Takes effect only before the response's body is written. */
  public void setResponseHeader(String name, String value) {
    context.header(name, value);
  }

  /** Its path and parameters, without any token. */
  @Override
  public String toString() {
    return context.path() + (query.isEmpty() ? "" : " " + Json.MAPPER.valueToTree(query));
  }

  /** What the caller is limited to; null if it has a key. */
  public @Nullable FeedToken token() {
    return token;
  }

  /** Whether the caller has a key, or a token for this feed. */
  public boolean mayRead(String feed) {
    return token == null || token.feeds().contains(feed);
  }

  /** Returns the feed if the caller may read it, and otherwise ends the call with 403. */
  public String requireFeed(String feed) {
    if (!mayRead(feed)) {
      throw new HttpError(403, "the token is not for the feed " + feed);
    }
    return feed;
  }

  private void addParameter(String name, String value) {
    query.computeIfAbsent(name, unused -> new ArrayList<>()).add(value);
  }

  /** A segment that the route's path names, percent-decoded. */
  public String path(String name) {
    return context.pathParam(name);
  }

  /** A query parameter, percent-decoded; null if it is absent or empty. */
  public @Nullable String query(String name) {
    List<String> values = queries(name);
    if (values.size() > 1) {
      throw new HttpError(400, name + ": is given twice");
    }
    return values.isEmpty() || values.get(0).isEmpty() ? null : values.get(0);
  }

  /** A query parameter, which may be empty; null if it is absent. */
  public @Nullable String given(String name) {
    return hasQuery(name) ? requireNonNullElse(query(name), "") : null;
  }

  /** Each value of a query parameter that may be repeated, empty ones too. */
  public List<String> queries(String name) {
    return query.getOrDefault(name, List.of());
  }

  public boolean hasQuery(String name) {
    return query.containsKey(name);
  }

  /** Refuses other query parameters, such as the rest of a filter whose {@code &} is unescaped. */
  public void expectOnly(String... names) {
    for (String name : query.keySet()) {
      if (!List.of(names).contains(name)) {
        throw new HttpError(
            400,
            "%s: is not one of the parameters %s; write an & within a value as %%26"
                .formatted(name, String.join(", ", names)));
      }
    }
  }

  /** A query parameter that is a whole number from {@code min} to {@code max}. */
  public int number(String name, int fallback, int min, int max) {
    String text = query(name);
    return text == null ? fallback : number(name, text, min, max);
  }

  /** The same check for text from elsewhere, such as a segment of the path. */
  public static int number(String name, String text, int min, int max) {
    if (text.matches("-?[0-9]{1,18}")) {
      long number = Long.parseLong(text);
      if (number >= min && number <= max) {
        return (int) number;
      }
    }
    throw new HttpError(400, name + ": must be a whole number from " + min + " to " + max);
  }

  public @Nullable String header(String name) {
    return context.header(name);
  }

  /** For long work to call as it goes on. It throws once the client has closed its connection. */
  public LongConsumer whileClientWaits() {
    ClientWatch watch = new ClientWatch(context);
    return progress -> watch.check();
  }

  public byte[] body() {
    return body.bytes(RequestBody.MAX_BYTES);
  }

  /** The body, read within a command's limits of size and depth. */
  public JsonNode json() {
    return Json.readCommand(command());
  }

  /** The body, if it is no larger than a command may be. */
  public byte[] command() {
    return body.bytes(Json.COMMAND_BYTES);
  }
}
