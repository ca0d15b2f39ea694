package io.amqprelay.gateways.redis;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.amqprelay.message.json.Fields;
import io.amqprelay.message.json.Json;
import java.io.IOException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class OptionsTest {
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          {}                              | localhost:6379 | false
          {"url": "redis://my_host:7/2"}  | my_host:7      | false
          {"url": "host:7"}               | host:7         | false
          {"url": "REDIS://:7/0?db=1"}    | localhost:7    | false
          {"url": "valkeys://host"}       | host:6379      | true
          {"url": "rediss://[::1]/"}      | ::1:6379       | true
          """)
  void theUrlNamesAServer(String options, String server, boolean tls) throws IOException {
    RedisEndpoint target = RedisEndpoint.read(fields(options), "hunter2");
    assertThat(target).hasToString(server);
    assertThat(target.uri().isSsl()).isEqualTo(tls);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          {"url": "redis://:hunter2@host"} | redis.url: must hold no login
          {"url": "h?password=hunter2"}    | redis.url: must hold no login
          {"url": "redis://a,b"}           | redis.url: must be redis://HOST:PORT
          {"url": "http://host"}           | redis.url: write redis://host:port
          {"url": "redis://host?ssl=true"} | redis.url: its query asks for TLS; write rediss://
          {"url": "redis://host:99999"}    | redis.url: a host is not valid, or its port
          {"user": "ada"}                  | redis.user: needs a password
          {"in": ["a", 5]}                 | redis.in[1]: must be a pattern
          {"out": "[a-é]"}                 | redis.out: a range must begin and end with an ASCII
          """)
  void aBadOptionIsRefusedWithItsKey(String options, String error) {
    assertThatThrownBy(
            () -> {
              RedisEndpoint.read(fields(options), null);
              ChannelPatterns.read(fields(options));
            })
        .hasMessageStartingWith(error)
        .hasMessageNotContaining("hunter2");
  }

  @Test
  void aNameThatComesInNeverGoesOut() throws IOException {
    var routes =
        ChannelPatterns.read(fields("{\"in\": \"chat.*\", \"out\": [\"c*\", \"alerts\"]}"));
    assertThat(routes.goesOut("alerts".getBytes(UTF_8))).isTrue();
    assertThat(routes.goesOut("chats".getBytes(UTF_8))).isTrue();
    assertThat(routes.goesOut("chat.a.b".getBytes(UTF_8))).isFalse();
    assertThat(routes.goesOut("other".getBytes(UTF_8))).isFalse();
  }

  private static Fields fields(String json) throws IOException {
    return new Fields(Json.MAPPER.readTree(json), "redis");
  }
}
