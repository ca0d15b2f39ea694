package io.amqprelay.relay.live;

import io.amqprelay.message.json.Json;
import io.amqprelay.message.select.Selection;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;

/** Keeps the {@code seq} of each message that it gets, and each position. */
final class RecordingSubscriber implements MessageSubscriber {
  final List<Integer> numbers = new CopyOnWriteArrayList<>();
  final List<String> positions = new CopyOnWriteArrayList<>();
  volatile boolean idle = true;
  volatile RuntimeException failure;
  private final Selection selection;

  RecordingSubscriber(Selection selection) {
    this.selection = selection;
  }

  @Override
  public Selection selection() {
    return selection;
  }

  @Override
  public void deliver(String before, List<byte[]> messages, String after) {
    numbers.addAll(
        messages.stream().map(json -> Json.readCommand(json).get("seq").asInt()).toList());
    positions.add(after);
  }

  @Override
  public boolean isIdle() {
    return idle;
  }

  @Override
  public void fail(RuntimeException cause) {
    failure = cause;
  }
}
