package io.amqprelay.commands.daemon;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.amqprelay.client.connect.Endpoint;
import io.amqprelay.client.connect.TlsTrust;
import io.amqprelay.client.couch.CouchClient;
import io.amqprelay.commands.rpc.CommandQueue;
import io.amqprelay.commands.rpc.RelayMethods;
import io.amqprelay.commands.rpc.RpcMethods;
import io.amqprelay.gateways.Address;
import io.amqprelay.gateways.auth.ApiKeys;
import io.amqprelay.http.api.OpenApi;
import io.amqprelay.http.events.HttpEvents;
import io.amqprelay.http.server.HttpAccess;
import io.amqprelay.http.server.Route;
import io.amqprelay.message.json.Json;
import io.amqprelay.relay.Installation;
import io.amqprelay.relay.Relay;
import java.io.IOException;
import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class HttpFrontEndTest {
  @Test
  void theDescriptionHasEveryRouteWithItsRightAndNoOther() throws IOException {
    var described = new ArrayList<String>();
    for (var path : OpenApi.description().get("paths").properties()) {
      for (var operation : path.getValue().properties()) {
        if (operation.getValue().has("responses")) {
          var right = operation.getValue().path("x-right").asText();
          described.add(
              line(operation.getKey(), path.getKey(), right) + operation.getValue().has("x-token"));
        }
      }
    }

    assertThat(routes("key"))
        .map(
            it ->
                line(it.method(), it.path(), it.right() == null ? "" : it.right().word())
                    + it.takesTokens())
        .containsExactlyInAnyOrderElementsOf(described);
  }

  @Test
  void theDescriptionTypesEveryJsonRpcMethodAndNoOther() throws IOException {
    JsonNode description = OpenApi.description();
    JsonNode schemas = description.at("/components/schemas");
    var methods = Stream.of(RpcMethods.class.getMethods()).map(Method::getName).toList();

    assertThat(schemas.at("/RpcRequest/oneOf").findValuesAsText("$ref"))
        .map(ref -> description.at(ref.substring(1) + "/properties/method/const").asText())
        .containsExactlyInAnyOrderElementsOf(methods);
    assertThat(schemas.at("/RpcResult/anyOf").findValuesAsText("$ref"))
        .allMatch(ref -> description.at(ref.substring(1)).isObject())
        .map(ref -> ref.replaceAll(".*/|Result$", "").toLowerCase(Locale.ROOT))
        .containsExactlyInAnyOrderElementsOf(methods);
  }

  @Test
  void withoutKeysOnlyTheProbesAndMetricsExist() {
    assertThat(routes("")).map(Route::path).containsExactly("/healthz", "/readyz", "/metrics");
  }

  private static String line(String method, String path, String right) {
    return method.toUpperCase(Locale.ROOT) + " " + path + " " + right;
  }

  /** The relay is never run, so it reaches no server. */
  private static List<Route> routes(String keys) {
    var web = new HttpFrontEnd(Address.parse("0"), HttpAccess.byKeys(ApiKeys.parse(keys)));
    try (var couch =
        new CouchClient(
            Endpoint.parse("http://127.0.0.1:1", "url", "http", 80, 443), new TlsTrust(null))) {
      var installation = new Installation(couch, couch.database("config"), settings -> null);
      var relay = new Relay(installation, config -> List.of(), web.observer());
      var commands = new CommandQueue(relay, by -> new RelayMethods(relay, Json::object, by));
      return web.routes(relay, commands, Json::object, new HttpEvents(relay));
    }
  }
}
