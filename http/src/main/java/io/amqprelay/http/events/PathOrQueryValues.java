package io.amqprelay.http.events;

import io.amqprelay.gateways.auth.Right;
import io.amqprelay.gateways.plugin.Message;
import io.amqprelay.http.server.HttpCall;
import io.amqprelay.http.server.HttpError;
import io.amqprelay.http.server.Reply;
import io.amqprelay.http.server.Route;
import io.amqprelay.message.filter.Filter;
import io.amqprelay.message.select.Selection;
import io.amqprelay.message.where.Where;
import io.amqprelay.store.Cursor;
import io.amqprelay.store.PageQuery;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** A call's values that may stand at the end of its path, or in its query. */
record PathOrQueryValues(HttpCall call, List<String> present) {
  interface Handler {
    Reply answer(PathOrQueryValues values) throws Exception;
  }

  /** A route for the base path, and one more for each trailing segment. */
  static List<Route> routes(
      String method, String base, Right right, List<String> trailing, Handler handler) {
    List<Route> routes = new ArrayList<>();
    for (int count = 0; count <= trailing.size(); count++) {
      List<String> present = trailing.subList(0, count);
      String path =
          base + present.stream().map(name -> "/{" + name + "}").collect(Collectors.joining());
      routes.add(
          new Route(
              method,
              path,
              right,
              false,
              call -> handler.answer(new PathOrQueryValues(call, present))));
    }
    return routes;
  }

  @Nullable String text(String name) {
    if (!present.contains(name)) {
      return call.query(name);
    } else if (call.hasQuery(name)) {
      throw new HttpError(400, name + ": is given in the path and in the query; keep one");
    }
    return call.path(name);
  }

  int number(String name, int fallback, int most) {
    String text = text(name);
    return text == null ? fallback : HttpCall.number(name, text, 1, most);
  }

  /** The event's feed, with the filter, from the cursor in the query parameter {@code cursor}. */
  PageQuery query(String cursor, boolean newestFirst) {
    String from = call.query(cursor);
    Selection selection =
        Selection.ofFeed(HttpEvents.checked(() -> Message.checkTopic(call.path("event"))))
            .withFilter(Filter.parse(text("filter"), "filter"))
            .withWhere(Where.parse(call.query("where"), "where"));
    return new PageQuery(selection, 1, from == null ? null : Cursor.parse(from), newestFirst);
  }
}
