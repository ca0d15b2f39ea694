package io.amqprelay.relay.consume;

import com.fasterxml.jackson.databind.JsonNode;
import com.rabbitmq.client.AMQP.BasicProperties;
import io.amqprelay.config.ListenSpec;
import io.amqprelay.message.body.ContentType;
import io.amqprelay.message.command.ListenCommand;
import io.amqprelay.message.document.AmqpMessage;
import io.amqprelay.message.document.AmqpProperties;
import io.amqprelay.message.document.Conversion;
import io.amqprelay.message.document.IdAssigner;
import io.amqprelay.message.document.ReceivedMessage;
import io.amqprelay.message.drop.DropPaths;
import io.amqprelay.message.json.Json;
import io.amqprelay.message.protobuf.DescriptorSet;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * What a listener would do with a sample message. No server is asked.
 *
 * @param document null unless it would be stored
 * @param notes why it would not be, or else what the listener's author may have overlooked
 */
public record SampleResult(@Nullable JsonNode document, boolean rejected, List<String> notes) {
  /** For a sample that is text, and so no Protobuf. */
  public static SampleResult of(
      ListenSpec spec, String routingKey, BasicProperties properties, byte[] body) {
    BasicProperties json =
        spec.command().protobuf() == null
            ? properties
            : properties.builder().contentType(ContentType.JSON.text()).build();
    return of(spec, routingKey, json, body, DescriptorSet.Source.NONE);
  }

  /** The sample comes from the first exchange that the spec binds. */
  public static SampleResult of(
      ListenSpec spec,
      String routingKey,
      BasicProperties properties,
      byte[] body,
      DescriptorSet.Source descriptors) {
    String exchange = spec.bindings().isEmpty() ? "" : spec.bindings().get(0).exchange();
    AmqpMessage message =
        new AmqpMessage(exchange, routingKey, AmqpProperties.toJson(properties), body);
    ReceivedMessage received = new IdAssigner().assign(spec.id(), spec.command(), message, null);
    Conversion conversion = Conversion.of(received, spec.command(), descriptors);
    Function<DropPaths, JsonNode> dropping =
        drop ->
            Conversion.of(received, spec.command().onlyDropping(drop), descriptors)
                    instanceof Conversion.Ready ready
                ? Json.read(ready.document().json())
                : Json.object();
    if (conversion instanceof Conversion.Refused refused) {
      return new SampleResult(
          null, true, List.of("the sample would be rejected: " + refused.reason()));
    }
    if (conversion instanceof Conversion.Ready ready) {
      List<String> notes = unusedDrops(dropping, spec.command().drop());
      notes.addAll(unusedFeeds(dropping.apply(spec.command().drop()), spec.command()));
      if (spec.command().templates().hasDedupeKey() && ready.kept().id().equals(received.id())) {
        notes.add(
            "warning: the sample lacks a value that dedupe names, so a repeat would be stored again");
      }
      return new SampleResult(Json.read(ready.document().json()), false, List.copyOf(notes));
    }
    String cause =
        conversion.equals(new Conversion.Filtered("where"))
            ? "where drops the sample, so nothing would be stored; a missing field is no match"
            : "the filter drops the sample, so nothing would be stored; its paths start inside the"
                + " body, and its values take no quotes";
    return new SampleResult(null, false, List.of(cause));
  }

  /** A misspelled path lets the value through, which is easy to overlook in the document. */
  private static List<String> unusedDrops(Function<DropPaths, JsonNode> dropping, DropPaths drop) {
    List<String> notes = new ArrayList<>();
    for (DropPaths path : drop.each()) {
      String part = path.changesBody() ? "body" : "properties";
      JsonNode whole = dropping.apply(DropPaths.NONE).get(part);
      // The body of an attachment is not in the document, and so cannot be compared.
      if (whole != null && whole.equals(dropping.apply(path).get(part))) {
        notes.add("warning: drop finds no " + path.toJson().get(0).asText() + " in the sample");
      }
    }
    return notes;
  }

  /** So is a feed that a misspelled path leaves out. */
  private static List<String> unusedFeeds(JsonNode whole, ListenCommand command) {
    if (!whole.has("body")) {
      return List.of();
    }
    try {
      return command.templates().feedsWithNoName(Json.bytes(whole)).stream()
          .map(feed -> "warning: the sample has no value for the feed " + feed)
          .toList();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
