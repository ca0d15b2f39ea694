package io.amqprelay.message.template;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.amqprelay.message.json.Fields;
import io.amqprelay.message.json.Json;
import java.io.IOException;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class TemplatesTest {
  static Templates.Filled fill(String command, String body) throws IOException {
    var envelope = Json.object().put("routing_key", "key");
    envelope.putObject("properties").putObject("headers").put("lang", "en");
    return new Templates(new Fields(Json.readCommand(command.getBytes(UTF_8)), "command"))
        .fill(envelope, body.getBytes(UTF_8));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          "${body.a}"                   | {"a": 1.10 }               | {"x":1.10}
          "${body.a}"                   | {"é":"é", "a" : [1, {}]}   | {"x":[1, {}]}
          "${body.a}"                   | {"a":null}                 | {"x":null}
          "${body.a}"                   | {}                         | {}
          "${body.a}"                   | {"a":"${routing_key}"}     | {"x":"${routing_key}"}
          "${body.a.b}"                 | {"a":{"b":1},"a":{}}       | {}
          "${body}"                     | 42                         | {"x":42}
          "${body[last].a}"             | [{"a":1},{"a":true}]       | {"x":true}
          "${body[last].a}"             | [{"a":1},{}]               | {}
          ["${body[1]}","${body[2]}",0] | [1,2]                      | {"x":[2,0]}
          {"_a":"${body}","b":"${body.b}"} | {"b":"q\\""}            | {"x":{"_a":{"b":"q\\""},"b":"q\\""}}
          "${body.a}/${body.b}"         | {"a":"\\u00e9","b":[1]}    | {"x":"é/[1]"}
          "by ${body.a}"                | {"a":null}                 | {}
          "by ${body.a}"                | {}                         | {}
          "$${body.a} $5 $$"            | {"a":1}                    | {"x":"${body.a} $5 $$"}
          "${ routing_key }-${properties.headers.lang}" | {}         | {"x":"key-en"}
          "${body.a\\\\.b\\\\}}"        | {"a.b}":1}                 | {"x":1}
          """)
  void fillsAField(String template, String body, String expected) throws IOException {
    assertThat(fill("{\"document\":{\"x\":" + template + "}}", body).fields())
        .hasToString(expected);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          ["u.${body.a}","u.${body.b}"] | {"a":"x","b":["y","x",7]}    | [u.x, u.y, u.7]
          ["u.${body.a}","all"]         | {}                           | [all]
          "${body.a}"                   | {"a":[null,{"b":1},[2],true]} | [true]
          "${body.a}"                   | {"a":{"b":1}}                | []
          "u.${body.a}"                 | {"a":[]}                     | []
          "${body.a}.${body.b}"         | {"a":[1,2],"b":["x","y"]}    | [1.x, 2.x, 1.y, 2.y]
          """)
  void namesFeeds(String template, String body, String expected) throws IOException {
    assertThat(fill("{\"feed\":" + template + "}", body).feeds()).hasToString(expected);
  }

  @Test
  void refusesToMakeTooMuchOfAMessage() throws IOException {
    String hundred = IntStream.range(0, 100).mapToObj(String::valueOf).collect(joining(","));
    String pairs = "{\"feed\":\"${body}.${body}\"}";
    assertThat(fill(pairs, "[" + hundred + "]").feeds()).hasSize(10_000);
    assertThatThrownBy(() -> fill(pairs, "[" + hundred + ",100]"))
        .hasMessageContaining("10000 feeds");
    String large = "\"" + "x".repeat(900_000) + "\"";
    assertThatThrownBy(() -> fill(pairs, large)).hasMessageContaining("1 MiB");
    assertThatThrownBy(() -> fill("{\"document\":{\"x\":\"" + "${body}".repeat(5) + "\"}}", large))
        .isInstanceOf(TemplateLimitException.class)
        .hasMessageContaining("4 MiB");
  }
}
