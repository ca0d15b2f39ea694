package io.amqprelay.config;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.databind.JsonNode;
import io.amqprelay.message.json.Fields;
import io.amqprelay.message.json.Json;
import java.util.Collection;
import java.util.List;
import java.util.Objects;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * The config document's keys {@code queues} and {@code draining}, and the queue that they give each
 * listener.
 *
 * <p>A queue that is being drained holds a backlog that was gathered under its old listener's
 * command. A listener of the same id takes that queue back only if it would store the backlog
 * alike. Otherwise it gets a queue of another name, and the old one is drained as before.
 */
final class QueueRecords {
  /**
   * Marks an item of {@code draining} whose queue no listener has taken back. Earlier releases let
   * any listener take the queue, and could leave the item behind; their items lack this key.
   */
  static final String RESERVED = "reserved";

  private final JsonNode names;
  private final List<Placement> draining;
  private final List<Placement> reserved;

  QueueRecords(Fields document) {
    names = requireNonNullElse(document.value("queues"), Json.object());
    draining = document.list("draining", Placement::read);
    List<Boolean> marks = document.list("draining", (item, at) -> item.path(RESERVED).asBoolean());
    reserved =
        IntStream.range(0, draining.size()).filter(marks::get).mapToObj(draining::get).toList();
  }

  /** Where a spec of the document is. */
  Placement place(ListenSpec spec) {
    return new Placement(spec, queueOf(spec, names.path(spec.id()).asText(""), reserved));
  }

  /** Where a spec would be if it were added. An overwrite keeps a queue of the relay's own. */
  static Placement place(ListenSpec spec, List<Placement> listen, List<Placement> draining) {
    return new Placement(
        spec,
        listen.stream()
            .filter(old -> old.id().equals(spec.id()))
            .filter(old -> Objects.equals(old.spec().queue().name(), spec.queue().name()))
            .map(Placement::queue)
            .findFirst()
            .orElseGet(() -> queueOf(spec, "", draining)));
  }

  /** The queues that are being drained, each redacted for the listeners that followed it too. */
  List<Placement> draining(Collection<Placement> listen) {
    return draining.stream().map(old -> BacklogRedaction.bySuccessors(old, listen)).toList();
  }

  private static String queueOf(ListenSpec spec, String recorded, List<Placement> draining) {
    boolean namedByRelay = recorded.startsWith(ListenSpec.OWN_QUEUE_PREFIX);
    if (spec.queue().name() != null) {
      return spec.queue().brokerNamed() && !namedByRelay ? recorded : spec.queueName();
    }
    return Stream.concat(
            Stream.of(namedByRelay ? recorded : spec.queueName()),
            IntStream.rangeClosed(1, draining.size() + 1).mapToObj(spec::furtherQueueName))
        .filter(name -> draining.stream().noneMatch(old -> keepsOut(old, spec, name)))
        .findFirst()
        .orElseThrow();
  }

  private static boolean keepsOut(Placement draining, ListenSpec spec, String queue) {
    return draining.queue().equals(queue)
        && !BacklogRedaction.withDropOf(draining.spec(), spec).command().equals(spec.command());
  }
}
