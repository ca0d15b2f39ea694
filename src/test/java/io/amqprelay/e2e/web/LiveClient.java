package io.amqprelay.e2e.web;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import io.amqprelay.harness.Http;
import io.amqprelay.harness.JsonNodes;
import io.amqprelay.harness.Unchecked;
import java.io.UncheckedIOException;
import java.net.http.HttpResponse.BodyHandlers;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Stream;

/**
 * A client of a live stream. As in a browser, an event counts only once its blank line has come.
 */
public final class LiveClient implements AutoCloseable {
  record Event(String lastId, JsonNode message) {}

  final List<Event> events = new CopyOnWriteArrayList<>();
  private final Stream<String> lines;
  private final Thread reader = new Thread(this::read);
  private volatile String lastId;

  /** Returns once the stream has said where it starts. A null id starts from now. */
  public LiveClient(Http http, String path, String resumeFrom) {
    var request = http.request(path);
    if (resumeFrom != null) {
      request.header("Last-Event-ID", resumeFrom);
    }
    var response = Unchecked.get(() -> Http.CLIENT.send(request.build(), BodyHandlers.ofLines()));
    assertThat(response.statusCode()).isEqualTo(200);
    assertThat(response.headers().firstValue("Content-Type").orElseThrow())
        .startsWith("text/event-stream");
    lines = response.body();
    reader.setDaemon(true);
    reader.start();
    await("the stream's first id").until(() -> lastId != null);
  }

  private void read() {
    String id = null;
    String data = null;
    try {
      for (String line : (Iterable<String>) lines::iterator) {
        if (line.startsWith("id: ")) {
          id = line.substring(4);
        } else if (line.startsWith("data: ")) {
          data = line.substring(6);
        } else if (line.isEmpty()) {
          if (data != null) {
            events.add(new Event(id, JsonNodes.parse(data)));
          }
          lastId = id;
          data = null;
        }
      }
    } catch (UncheckedIOException ended) {
      // The test closed the stream, or killed the relay.
    }
  }

  String lastId() {
    return lastId;
  }

  boolean isOpen() {
    return reader.isAlive();
  }

  /** Each message's {@code body.n}, as they came. */
  public List<Integer> numbers() {
    return events.stream().map(event -> event.message().at("/body/n").asInt()).toList();
  }

  @Override
  public void close() {
    lines.close();
    reader.interrupt();
  }
}
