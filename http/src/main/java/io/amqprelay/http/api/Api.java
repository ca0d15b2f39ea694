package io.amqprelay.http.api;

import com.fasterxml.jackson.databind.JsonNode;
import io.amqprelay.gateways.auth.Right;
import io.amqprelay.http.server.Reply;
import io.amqprelay.http.server.Route;
import io.amqprelay.relay.Relay;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;

/** The routes that show what a relay has stored and how it is doing. */
public final class Api {
  private Api() {}

  public static List<Route> routes(Relay relay, Supplier<JsonNode> status) {
    Databases databases = new Databases(relay.installation().couch(), relay::config);
    List<Route> routes = new ArrayList<>(WebPage.routes());
    routes.add(OpenApi.route());
    routes.add(Route.get("/status", Right.READ, call -> Reply.json(200, status.get())));
    routes.addAll(new FeedRoutes(databases).routes());
    routes.addAll(new RejectedRoutes(databases).routes());
    return routes;
  }
}
