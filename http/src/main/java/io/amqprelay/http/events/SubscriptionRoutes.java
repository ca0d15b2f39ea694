package io.amqprelay.http.events;

import static io.amqprelay.http.events.HttpEvents.await;
import static io.amqprelay.http.events.HttpEvents.checked;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.amqprelay.gateways.BuiltInHandle;
import io.amqprelay.gateways.DeliveryProgress;
import io.amqprelay.gateways.auth.Right;
import io.amqprelay.gateways.plugin.KeptSubscribers;
import io.amqprelay.gateways.plugin.Message;
import io.amqprelay.gateways.plugin.Subscription;
import io.amqprelay.gateways.webhook.Secret;
import io.amqprelay.gateways.webhook.Webhook;
import io.amqprelay.http.server.HttpCall;
import io.amqprelay.http.server.HttpError;
import io.amqprelay.http.server.Reply;
import io.amqprelay.http.server.Route;
import io.amqprelay.message.filter.FilterWarnings;
import io.amqprelay.message.json.Fields;
import io.amqprelay.message.json.Json;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/** The routes that make, end and list webhook subscriptions. */
record SubscriptionRoutes(HttpEvents gateway) {
  List<Route> routes() {
    String all = "/unsubscribe/all/{server-id}";
    String one = "/unsubscribe/{event}/{server-id}";
    return List.of(
        Route.post("/subscribe/{event}", Right.SUBSCRIBE, this::subscribe),
        Route.post(all, Right.SUBSCRIBE, this::unsubscribeAll),
        Route.delete(all, Right.SUBSCRIBE, this::unsubscribeAll),
        Route.post(one, Right.SUBSCRIBE, this::unsubscribe),
        Route.delete(one, Right.SUBSCRIBE, this::unsubscribe),
        Route.get("/subscriptions", Right.READ, call -> list()),
        Route.get("/subscriptions/progress", Right.READ, call -> progress()));
  }

  private Reply subscribe(HttpCall call) throws InterruptedException {
    String event = event(call);
    Fields fields = new Fields(call.json(), "");
    String id = fields.name("server-id");
    if (id == null || id.isEmpty()) {
      throw fields.error("server-id", "is missing; give the subscriber a name");
    }
    Webhook webhook = Webhook.read(fields, Secret.random());
    fields.refuseUnknown();
    if (!gateway.config().events().callbackHosts().allow(webhook.callback())) {
      throw new HttpError(403, "callback: " + webhook.unlisted());
    }
    await(subscriptions().subscribe(event, id, webhook.toJson()));
    ObjectNode answer = Json.object().put("secret", webhook.secret().text());
    if (event.contains("*") || ("." + event + ".").contains(".#.")) {
      answer
          .putArray("warnings")
          .add(
              "names are literal: * and # are no wildcards, so only an event that is named "
                  + event
                  + " is delivered; subscribe to each name");
    }
    FilterWarnings.of(webhook.filter())
        .forEach(warning -> answer.withArrayProperty("warnings").add(warning));
    return Reply.json(201, answer);
  }

  private Reply unsubscribe(HttpCall call) throws InterruptedException {
    String id = checked(() -> Message.checkName("server-id", call.path("server-id")));
    return unsubscribed(await(subscriptions().unsubscribe(event(call), id)) ? 1 : 0);
  }

  private Reply unsubscribeAll(HttpCall call) throws InterruptedException {
    String id = call.path("server-id");
    int ended = 0;
    for (Subscription subscription : await(subscriptions().list())) {
      if (subscription.id().equals(id)
          && await(subscriptions().unsubscribe(subscription.topic(), id))) {
        ended++;
      }
    }
    return unsubscribed(ended);
  }

  private static Reply unsubscribed(int count) {
    return Reply.json(200, Map.of("unsubscribed", count));
  }

  private Reply list() throws InterruptedException {
    List<ObjectNode> subscriptions =
        await(subscriptions().list()).stream()
            .sorted(Comparator.comparing(Subscription::topic).thenComparing(Subscription::id))
            .map(SubscriptionRoutes::describe)
            .toList();
    return Reply.json(200, Map.of("subscriptions", subscriptions));
  }

  /** Apart from the list, which needs no broker. */
  private Reply progress() throws InterruptedException {
    DeliveryProgress progress = ((BuiltInHandle) gateway.handle()).deliveryProgress();
    ObjectNode json = Json.object().put("delayed", progress.delayed());
    ArrayNode subscriptions = json.putArray("subscriptions");
    for (DeliveryProgress.OfSubscription each : progress.subscriptions()) {
      subscriptions
          .addObject()
          .put("event", each.topic())
          .put("server-id", each.id())
          .put("queued", each.queued())
          .put("last-success", Objects.toString(each.lastSuccess(), null));
    }
    return Reply.json(200, json);
  }

  private static ObjectNode describe(Subscription subscription) {
    ObjectNode json =
        Json.object().put("event", subscription.topic()).put("server-id", subscription.id());
    json.setAll(Webhook.fromJson(subscription.data()).toPublicJson());
    json.put("disabled", subscription.disabled());
    subscription.recovered().ifPresent(at -> json.put("recovered", at.toString()));
    return json.set(
        "last-failure",
        subscription
            .lastFailure()
            .map(last -> Json.object().put("at", last.at().toString()).put("reason", last.reason()))
            .orElse(null));
  }

  private static String event(HttpCall call) {
    return checked(() -> Message.checkTopic(call.path("event")));
  }

  private KeptSubscribers subscriptions() throws InterruptedException {
    return gateway.handle().kept();
  }
}
