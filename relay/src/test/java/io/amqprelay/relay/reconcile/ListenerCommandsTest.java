package io.amqprelay.relay.reconcile;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.amqprelay.config.Config;
import io.amqprelay.config.ConfigEdit;
import io.amqprelay.config.ConfigException;
import io.amqprelay.config.Json;
import io.amqprelay.config.ListenSpec;
import io.amqprelay.config.Placement;
import org.junit.jupiter.api.Test;

class ChangesTest {
  private static final ListenSpec PLAIN = spec("{'id': 'posts'}");
  private static final ListenSpec STREAM =
      spec("{'id': 'posts', 'queue': {'arguments': {'x-queue-type': 'stream'}}}");

  @Test
  void aStreamThatIsBeingDrainedIsNotTakenForAnOrdinaryQueue() {
    assertThatThrownBy(() -> ListenerCommands.place(PLAIN, afterRemoving(STREAM)))
        .isInstanceOf(ConfigException.class)
        .hasMessageStartingWith("queue: amqp-relay.posts is a stream");
  }

  @Test
  void aRemovedListenerGetsItsQueueBackWithTheSameSettings() {
    assertThat(ListenerCommands.place(STREAM, afterRemoving(STREAM)).queue())
        .isEqualTo("amqp-relay.posts");
    assertThat(ListenerCommands.place(PLAIN, afterRemoving(PLAIN)).queue())
        .isEqualTo("amqp-relay.posts");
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
