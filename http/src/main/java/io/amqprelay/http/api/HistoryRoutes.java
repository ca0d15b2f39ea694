package io.amqprelay.http.api;

import io.amqprelay.gateways.auth.Right;
import io.amqprelay.http.server.HttpCall;
import io.amqprelay.http.server.HttpError;
import io.amqprelay.http.server.Reply;
import io.amqprelay.http.server.ResponseLimiter;
import io.amqprelay.http.server.Route;
import io.amqprelay.message.select.Selection;
import io.amqprelay.relay.Relay;
import io.amqprelay.relay.history.History;
import io.amqprelay.relay.transfer.MessageExport;
import io.amqprelay.relay.transfer.SelectionPass;
import io.amqprelay.store.CountQuery;
import io.amqprelay.store.MessageStore;
import io.amqprelay.store.PageQuery;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The history, and the export of a selection, which the history records. */
public record HistoryRoutes(Relay relay, ResponseLimiter limiter) {
  private static final Logger log = LoggerFactory.getLogger(HistoryRoutes.class);

  /** They must come before {@code /messages/{id}}. */
  public List<Route> routes() {
    return List.of(
        Route.get("/history", Right.READ, this::list),
        Route.get("/messages/export", Right.READ, this::export));
  }

  static History history(Relay relay) {
    return relay.installation().history(log::warn);
  }

  private Reply list(HttpCall call) {
    call.expectOnly("limit", "before");
    return Reply.json(
        200,
        history(relay)
            .page(call.query("before"), call.number("limit", 50, 1, PageQuery.MAX_LIMIT)));
  }

  private Reply export(HttpCall call) {
    Selection selection = SelectionParameters.read(call, "db");
    MessageStore store =
        relay
            .installation()
            .messages(HttpError.requireConfig(relay.config()))
            .get(call.query("db"));
    AtomicLong written = new AtomicLong();
    return Reply.download(
        out ->
            limiter.hold(
                ResponseLimiter.Lane.EXPORT,
                () ->
                    history(relay)
                        .during(
                            call.caller(),
                            "export",
                            History.describe(store.name(), selection),
                            written::get,
                            () -> {
                              noteUnjudged(call, store, selection);
                              new MessageExport(
                                      SelectionPass.upToNewest(store, selection),
                                      store.states(),
                                      out)
                                  .run(written::incrementAndGet);
                              return true;
                            })));
  }

  /**
   * The file has no place for the messages that it lacks, so they are counted first, for a header.
   */
  private static void noteUnjudged(HttpCall call, MessageStore store, Selection selection) {
    if (!selection.isByFeedsAndDates()) {
      long unjudged = store.count(CountQuery.of(selection, null, null, 1), read -> {}).unjudged();
      if (unjudged > 0) {
        call.setResponseHeader("X-Unjudged", String.valueOf(unjudged));
      }
    }
  }
}
