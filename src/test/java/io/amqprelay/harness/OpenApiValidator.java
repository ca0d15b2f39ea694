package io.amqprelay.harness;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.networknt.schema.SchemaRegistry;
import com.networknt.schema.dialect.Dialects;
import java.net.http.HttpRequest;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Map;

/** What the OpenAPI description allows a route to answer. Every relay serves the same one. */
public record OpenApiValidator(JsonNode description) {
  private static final SchemaRegistry SCHEMAS = SchemaRegistry.withDialect(Dialects.getOpenApi31());
  private static OpenApiValidator served;

  public static synchronized OpenApiValidator by(Http http) {
    if (served == null) {
      served = new OpenApiValidator(http.unchecked(http.request("/openapi.json")).json());
    }
    return served;
  }

  void check(HttpRequest request, Http.Answer answer) {
    var what = request.method() + " " + request.uri() + " answered " + answer.status();
    var response = operation(request).path("responses").path(String.valueOf(answer.status()));
    if (response.has("$ref")) {
      response = description.at(response.get("$ref").asText().substring(1));
    }
    assertThat(response.isObject()).as("%s, which is described: %s", what, answer).isTrue();
    if (!response.has("content")) {
      return;
    }
    var content = response.get("content").get(answer.contentType());
    assertThat(content).as("%s with %s", what, answer.contentType()).isNotNull();
    if (content.has("schema")) {
      assertThat(violations(content.get("schema"), JsonNodes.parse(answer.text())))
          .as(what)
          .isEmpty();
    }
  }

  /** How a value differs from the schema of that name among the components. */
  public List<String> violations(String name, JsonNode value) {
    return violations(JsonNodes.json("{'$ref': '#/components/schemas/%s'}", name), value);
  }

  private List<String> violations(JsonNode part, JsonNode value) {
    var schema = JsonNodes.MAPPER.createObjectNode();
    schema.putArray("allOf").add(part);
    schema.set("components", description.get("components"));
    return SCHEMAS.getSchema(schema).validate(value).stream().map(Object::toString).toList();
  }

  /** Of the paths that match, the one with the fewest parameters, as OpenAPI has it. */
  private JsonNode operation(HttpRequest request) {
    var method = request.method().toLowerCase(Locale.ROOT);
    var path = request.uri().getRawPath();
    return description
        .get("paths")
        .propertyStream()
        .filter(entry -> entry.getValue().has(method))
        .filter(entry -> path.matches(entry.getKey().replaceAll("\\{[^}]*}", "[^/]+")))
        .min(Comparator.comparing(entry -> entry.getKey().chars().filter(c -> c == '{').count()))
        .map(Map.Entry::getValue)
        .orElseThrow(() -> new AssertionError("not described: " + request))
        .get(method);
  }
}
