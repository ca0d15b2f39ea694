package io.amqprelay.config;

import static io.amqprelay.config.Samples.spec;
import static org.assertj.core.api.Assertions.assertThat;

import io.amqprelay.message.json.Json;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class SpecWarningsTest {
  private static List<String> ofBinding(String realType, String members) {
    return SpecWarnings.of(
        spec("{'exchange': 'e', 'binding': {'exchange': 'e', %s}}".formatted(members)),
        realType.equals("unknown") ? Map.of() : Map.of("e", realType));
  }

  private static List<String> ofFilter(String filter) {
    var json = Json.object().put("queue", "q");
    json.putObject("command").put("filter", filter);
    return SpecWarnings.of(ListenSpec.read(json, ""), Map.of());
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
      direct  | 'routing-key': null             | only messages with the very key "#" arrive
      direct  | 'routing-key': 'pay.*'          | only messages with the very key "pay.*" arrive
      direct  | 'routing-key': ''               | only messages with the very key "" arrive
      unknown | 'routing-key': 'user.* '        | the routing key "user.* " has a stray space
      topic   | 'routing-key': 'user. a'        | has a stray space
      topic   | 'routing-key': 'user.a\\r'      | has a stray space or an invisible character
      topic   | 'routing-key': 'us\\u200ber'    | has a stray space or an invisible character
      unknown | 'routing-key': 'user*'          | takes the wildcard in "user*" literally
      topic   | 'routing-key': 'a.*,b.*'        | takes the wildcard in "a.*,b.*" literally
      topic   | 'arguments': {'kind': 'post'}   | ignores a binding's arguments
      fanout  | 'routing-key': 'user.*'         | ignores the routing key "user.*"
      headers | 'arguments': {}                 | no header to match, so every message arrives
      headers | 'arguments': {'x-match': 'any'} | no header to match, so no message arrives
      headers | 'arguments': {'x-tenant': 'a'}  | no header to match, so every message arrives
      headers | 'routing-key': 'a', 'arguments': {'b': 1} | ignores the routing key "a"
      x-consistent-hash | 'routing-key': '#'    | needs a weight
      """)
  void warnsOfABindingThatDoesNotDoWhatItSeemsTo(String type, String members, String warning) {
    assertThat(ofBinding(type, members)).singleElement().asString().contains(warning);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
      unknown | 'routing-key': null
      topic   | 'routing-key': 'user.*.#'
      direct  | 'routing-key': 'new order'
      fanout  | 'routing-key': null
      headers | 'arguments': {'x-match': 'any', 'tenant': 'a'}
      headers | 'arguments': {'x-match': 'all-with-x', 'x-tenant': 'a'}
      x-consistent-hash | 'routing-key': '10'
      """)
  void saysNothingOfASoundBinding(String type, String members) {
    assertThat(ofBinding(type, members)).isEmpty();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
      {'exchange': 'orders'} | the spec has no binding to the exchange orders
      {'id': 'a'}            | nothing is bound to its queue
      {'queue': 'orders '}   | the queue "orders " has a stray space
      {'binding': {'exchange': ' e'}} | the exchange " e" has a stray space
      {'exchange': {'name': 'e', 'type': 'headers'}, 'binding': {'exchange': 'e'}} | no header to match
      """)
  void warnsWithoutKnowingTheBroker(String json, String warning) {
    assertThat(SpecWarnings.of(spec(json), Map.of())).singleElement().asString().contains(warning);
  }

  @Test
  void aDeadLetterExchangeNeedsNoBinding() {
    var spec =
        spec(
            "{'queue': {'name': 'q', 'arguments': {'x-dead-letter-exchange': 'd'}}, 'exchange': 'd'}");

    assertThat(SpecWarnings.of(spec, Map.of())).isEmpty();
  }

  @Test
  void warnsOfAQueueThatAnotherListenerReadsUnlessItIsAStream() {
    var first = spec("{'id': 'a', 'queue': 'q'}");
    var stream =
        spec("{'id': 'b', 'queue': {'name': 'q', 'arguments': {'x-queue-type': 'stream'}}}");

    assertThat(SpecWarnings.sharedQueue(spec("{'id': 'b', 'queue': 'q'}"), List.of(first)))
        .singleElement()
        .asString()
        .startsWith("the listener a reads the queue q too");
    assertThat(SpecWarnings.sharedQueue(first, List.of(first, spec("{'id': 'c'}")))).isEmpty();
    assertThat(SpecWarnings.sharedQueue(stream, List.of(first))).isEmpty();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = ';',
      quoteCharacter = '`',
      textBlock =
          """
      properties.correlation_id=x   ; sees only the body
      a=1 & properties.headers.b=2  ; sees only the body
      routing_key=user.ada          ; sees only the body
      body.kind=post                ; leave out "body."
      {"data": "body.kind=post"}    ; leave out "body."
      $.kind=post                   ; a field named $
      kind==post                    ; write one =
      kind!==post                   ; write one =
      kind\u00a0=\u00a0post         ; no-break space
      kind=post\u200b&a             ; invisible character
      kind="post"                   ; has quotes
      kind=post|page                ; as plain text
      kind=post AND author=ada      ; as plain text
      kind=post,total>5             ; as plain text
      kind=post author!=ada         ; as plain text
      a=1&kind:post                 ; compare with =
      kind=po*                      ; its wildcard is %
      """)
  void warnsOfAFilterInAnotherLanguage(String filter, String warning) {
    assertThat(ofFilter(filter)).singleElement().asString().contains(warning);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "",
        "kind = post & text",
        "body=%hello%",
        "properties.name=Oslo",
        "mail=(a&body.text=hi)",
        "title=salt and pepper",
        "name=o'brien&token=abc=",
        "token=YQ==&a",
        "token = abc=",
        "dc:title=Oslo, Norway&at=10:30",
        "dc\\:title",
        "\\body.kind=post",
        "kind=\\=post"
      })
  void saysNothingOfASoundFilter(String filter) {
    assertThat(ofFilter(filter)).isEmpty();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = ';',
      quoteCharacter = '`',
      textBlock =
          """
      'feed': 'user.{body.to}'                      ; feed     ; body.to
      'feed': ['all', 'user.{{ body.to[0] }}']      ; feed     ; body.to[0]
      'feed': '$routing_key-archive'                ; feed     ; routing_key
      'feed': 'user.{to}'                           ; feed     ; body.id
      'document': {'a': [{'by': '$(body.from)'}]}   ; document ; body.from
      'document': {'a': 'by $body.from.'}           ; document ; body.from
      'dedupe': '${body.id}{properties.message_id}' ; dedupe   ; properties.message_id
      """)
  void warnsOfAPlaceholderInAnotherLanguage(String command, String key, String path) {
    assertThat(ofCommand(command))
        .singleElement()
        .asString()
        .startsWith("the " + key + " template")
        .endsWith("like ${" + path + "}");
  }

  @Test
  void warnsOfATemplateWithAMisspelledProperty() {
    assertThat(ofCommand("'feed': 'order.${properties.correlationId}'"))
        .singleElement()
        .asString()
        .contains("AMQP has no property correlationId");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "'feed': ['user.${body.to}', '$${body.to}', '$5', 'body.to', '${properties.headers.a}']",
        "'document': {'{body.a}': '/api/{exchange}/{id}', 'b': '$ref', 'c': '${properties}'}"
      })
  void saysNothingOfASoundTemplate(String members) {
    assertThat(ofCommand(members)).isEmpty();
  }

  private static List<String> ofCommand(String members) {
    return SpecWarnings.of(spec("{'queue': 'q', 'command': {%s}}".formatted(members)), Map.of());
  }
}
