package io.amqprelay.config;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.amqprelay.message.json.ConfigException;
import io.amqprelay.message.json.Json;
import org.junit.jupiter.api.Test;

class ListenerChangeTest {
  private static final ListenSpec PLAIN = spec("{'id': 'posts'}");
  private static final ListenSpec STREAM =
      spec("{'id': 'posts', 'queue': {'arguments': {'x-queue-type': 'stream'}}}");

  @Test
  void aStreamThatIsBeingDrainedIsNotTakenForAnOrdinaryQueue() {
    assertThatThrownBy(() -> validated(PLAIN, afterRemoving(STREAM)))
        .isInstanceOf(ConfigException.class)
        .hasMessageStartingWith("queue: amqp-relay.posts is a stream");
  }

  @Test
  void aRemovedListenerGetsItsQueueBackWithTheSameSettings() {
    assertThat(validated(STREAM, afterRemoving(STREAM)).queue()).isEqualTo("amqp-relay.posts");
    assertThat(validated(PLAIN, afterRemoving(PLAIN)).queue()).isEqualTo("amqp-relay.posts");
  }

  @Test
  void aStreamKeepsItsQueueType() {
    var declared = new Placement(STREAM, STREAM.queueName());
    var config = Config.read(Json.object());
    assertThatThrownBy(() -> config.validate(config.place(PLAIN), declared))
        .hasMessageStartingWith("queue: contradicts the listener's queue amqp-relay.posts");
  }

  private static Placement validated(ListenSpec spec, Config config) {
    var placement = config.place(spec);
    config.validate(placement, null);
    return placement;
  }

  private static Config afterRemoving(ListenSpec spec) {
    var edit = new ConfigEdit(Json.object());
    edit.put(new Placement(spec, spec.queueName()));
    edit.remove(spec.id());
    return Config.read(edit.document());
  }

  private static ListenSpec spec(String json) {
    return ListenSpec.read(Json.readCommand(json.replace('\'', '"').getBytes(UTF_8)), "");
  }
}
