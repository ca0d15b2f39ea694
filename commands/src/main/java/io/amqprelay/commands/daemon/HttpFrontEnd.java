package io.amqprelay.commands.daemon;

import com.fasterxml.jackson.databind.JsonNode;
import io.amqprelay.client.concurrent.MemoryBudget;
import io.amqprelay.client.concurrent.MemoryLimiter;
import io.amqprelay.client.connect.ServerException;
import io.amqprelay.commands.rpc.CommandQueue;
import io.amqprelay.config.Config;
import io.amqprelay.gateways.Address;
import io.amqprelay.gateways.auth.Right;
import io.amqprelay.http.api.CountRoutes;
import io.amqprelay.http.api.DeadLetterRoutes;
import io.amqprelay.http.api.FeedRoutes;
import io.amqprelay.http.api.HistoryRoutes;
import io.amqprelay.http.api.KeyRoute;
import io.amqprelay.http.api.ListenerRoutes;
import io.amqprelay.http.api.LiveStreams;
import io.amqprelay.http.api.MessageRoutes;
import io.amqprelay.http.api.OpenApi;
import io.amqprelay.http.api.RejectedRoutes;
import io.amqprelay.http.api.SendRoutes;
import io.amqprelay.http.events.HttpEvents;
import io.amqprelay.http.metrics.HealthProbes;
import io.amqprelay.http.metrics.Metrics;
import io.amqprelay.http.page.WebPage;
import io.amqprelay.http.server.HttpAccess;
import io.amqprelay.http.server.HttpError;
import io.amqprelay.http.server.HttpServer;
import io.amqprelay.http.server.Reply;
import io.amqprelay.http.server.ResponseLimiter;
import io.amqprelay.http.server.Route;
import io.amqprelay.relay.Installation;
import io.amqprelay.relay.Relay;
import io.amqprelay.relay.write.RelayObserver;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A relay's HTTP side: the probes and metrics, and with keys the API and the page. */
public final class HttpFrontEnd {
  private static final Logger log = LoggerFactory.getLogger(HttpFrontEnd.class);

  private final Address address;
  private final HttpAccess access;
  private final Metrics metrics = new Metrics();
  private final MemoryLimiter memory = new MemoryLimiter(MemoryBudget.HTTP);

  public HttpFrontEnd(Address address, HttpAccess access) {
    this.address = address;
    this.access = access;
  }

  /** The observer to give to the relay, which feeds the metrics. */
  public RelayObserver observer() {
    return metrics;
  }

  public boolean hasApi() {
    return !access.keys().isEmpty();
  }

  /** Serves until the process ends, so that probes see a relay that is stopping as not ready. */
  public void serve(
      Relay relay, CommandQueue commands, Supplier<JsonNode> status, HttpEvents events) {
    try {
      HttpServer server =
          HttpServer.start(address, access, memory, routes(relay, commands, status, events));
      log.info("serving {} at http://{}/", served(), server.address());
    } catch (IOException e) {
      throw new ServerException(String.valueOf(e.getMessage()), e);
    }
  }

  private String served() {
    if (hasApi()) {
      return "the API and the page";
    }
    return access.tokens() == null
        ? "the probes and metrics"
        : "the probes, metrics and feeds for tokens";
  }

  List<Route> routes(
      Relay relay, CommandQueue commands, Supplier<JsonNode> ownStatus, HttpEvents events) {
    RpcRoutes rpc = new RpcRoutes(relay);
    Supplier<JsonNode> status = new SummedStatus(ownStatus, rpc::statuses);
    HealthProbes health = new HealthProbes(() -> outages(relay, commands));
    List<Route> routes = new ArrayList<>(health.routes());
    routes.add(metrics.route(relay, health, status));
    if (hasApi() || access.tokens() != null) {
      Installation servers = relay.installation();
      Supplier<Config> config = () -> HttpError.requireConfig(relay.config());
      ResponseLimiter limiter = new ResponseLimiter(memory);
      LiveStreams streams = new LiveStreams(memory);
      metrics.watch(streams);
      if (hasApi()) {
        routes.addAll(WebPage.routes());
      }
      routes.add(OpenApi.route());
      routes.add(Route.get("/status", Right.READ, call -> Reply.json(200, status.get())));
      routes.add(new KeyRoute(access.keys()).route());
      routes.addAll(new ListenerRoutes(relay).routes());
      routes.addAll(
          new FeedRoutes(() -> servers.messages(config.get()), limiter, streams).routes());
      routes.addAll(new HistoryRoutes(relay, limiter).routes());
      routes.addAll(new SendRoutes(relay, limiter).routes());
      routes.addAll(new DeadLetterRoutes(() -> servers.messages(config.get()), limiter).routes());
      routes.addAll(new CountRoutes(() -> servers.messages(config.get()), limiter).routes());
      routes.addAll(
          new MessageRoutes(
                  () -> servers.messages(config.get()),
                  () -> servers.rejected(config.get()),
                  limiter)
              .routes());
      routes.addAll(
          new RejectedRoutes(() -> servers.rejected(config.get()), servers.history(log::warn))
              .routes());
      routes.add(
          Route.get(
              "/databases",
              Right.READ,
              call -> {
                call.expectOnly("db");
                return Reply.json(200, servers.messages(config.get()).diskUse(call.query("db")));
              }));
      routes.addAll(events.routes(limiter));
      routes.addAll(rpc.routes());
    }
    return routes;
  }

  /** The command queue's outage is listed only if no server's outage explains it. */
  private static List<String> outages(Relay relay, CommandQueue commands) {
    List<String> outages = relay.outages();
    String noCommands = commands.outage();
    return outages.isEmpty() && noCommands != null ? List.of(noCommands) : outages;
  }
}
