package io.amqprelay.http.api;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.databind.node.ObjectNode;
import com.google.common.primitives.Doubles;
import io.amqprelay.config.RelaySettings;
import io.amqprelay.http.server.HttpCall;
import io.amqprelay.message.document.MessageEdit;
import io.amqprelay.relay.Relay;
import io.amqprelay.relay.amqp.AmqpConnection;
import io.amqprelay.relay.replay.RepublishCursor;
import io.amqprelay.relay.replay.RepublishTarget;
import io.amqprelay.relay.replay.Republisher;
import io.amqprelay.relay.replay.SendCounts;
import io.amqprelay.relay.session.BrokerSession;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A call that sends messages. It ends after a time, and its {@code next} lets another call go on,
 * so a client shows progress and stops between calls.
 */
final class SendRequest {
  static final List<String> PARAMETERS =
      List.of("to_queue", "rate", "dry_run", "without_user_id", "seconds", "resume");

  private final HttpCall call;
  private final SendCounts counts = new SendCounts();

  SendRequest(HttpCall call) {
    this.call = call;
  }

  Republisher.Observer observer() {
    return counts;
  }

  @Nullable String queue() {
    return call.given("to_queue");
  }

  Republisher.Settings settings(RepublishTarget target, MessageEdit edit) {
    String rate = call.query("rate");
    return new Republisher.Settings(
        target,
        rate == null
            ? Double.POSITIVE_INFINITY
            : requireNonNullElse(Doubles.tryParse(rate), Double.NaN),
        !call.flag("without_user_id"),
        edit);
  }

  @Nullable RepublishCursor resumed() {
    String text = call.query("resume");
    return text == null ? null : RepublishCursor.parse(text, "resume");
  }

  ObjectNode run(Relay relay, Republisher republisher, String action, String what) {
    boolean dryRun = call.flag("dry_run");
    int seconds = call.number("seconds", 20, 1, 600);

    RepublishCursor start = republisher.cursorOrStart();
    boolean ended = true;
    try (AmqpConnection connection =
        requireNonNull(relay.broker())
            .open(action, () -> BrokerSession.largestBody(RelaySettings.DEFAULTS))) {
      if (dryRun) {
        counts.wouldGoTo(republisher.dryRun(connection));
      } else {
        republisher.stopAfter(Duration.ofSeconds(seconds));
        ended =
            HistoryRoutes.history(relay)
                .duringRun(
                    start.run(),
                    call.caller(),
                    action,
                    what,
                    counts::sent,
                    () -> republisher.publish(connection));
      }
    }
    ObjectNode answer =
        counts
            .toJson()
            .put("unjudged", republisher.unjudged())
            .put("next", ended ? null : republisher.cursorOrStart().toString());
    return dryRun ? answer.put("start", start.toString()) : answer;
  }
}
