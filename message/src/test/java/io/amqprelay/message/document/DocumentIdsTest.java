package io.amqprelay.message.document;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.amqprelay.message.command.ListenCommand;
import io.amqprelay.message.json.Json;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import java.util.stream.Stream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.LongRange;
import org.junit.jupiter.api.Test;

class DocumentIdsTest {
  private static final byte[] HELLO = "hello".getBytes(UTF_8);

  private static ObjectNode withId(String id) {
    return Json.object().put("message_id", id);
  }

  private static String id(ObjectNode properties) {
    return DocumentIds.ofIdentified("posts", new AmqpMessage("shop", "k", properties, HELLO));
  }

  /** Were one of these to change, messages stored before an upgrade would be stored again. */
  @Test
  void storedIdsNeverChange() {
    var withHeaders = withId("order-17/é");
    var nested = withHeaders.putObject("headers").put("z", true).putObject("a");
    nested.putArray("c").add(1).add("é");
    nested.put("b", Double.parseDouble("2e23")); // Java 17 and 19 print it differently.
    var fingerprint = DocumentIds.fingerprint(new AmqpMessage("shop", "k", Json.object(), HELLO));

    assertThat(id(withId("order-17/é"))).isEqualTo("morder17b6065cab8d947b215535e713");
    assertThat(id(withHeaders)).isEqualTo("morder17766895f2e1dd4bd656b72ea9");
    assertThat(DocumentIds.ofStreamed("ab", 255, fingerprint))
        .isEqualTo("sab0000000000fff364d1c525855f91");
  }

  @Test
  void whatABrokerOrARetryChangesMakesNoNewMessage() {
    var again = withId("1").put("timestamp", 5).put("expiration", "9");
    again
        .put("delivery_mode", 2)
        .putObject("headers")
        .put("x-delivery-count", 2)
        .put("x-acquired-count", 2)
        .put("x-stream-offset", 7)
        .put("timestamp_in_ms", 5000)
        .put("x-routed-by", "rabbit@b")
        .put("x-opt-rabbitmq-received-time", 5)
        .put("x-shovelled-timestamp", 5);

    assertThat(id(again)).isEqualTo(id(withId("1")));
  }

  @Test
  void aReusedMessageIdDoesNotHideAnotherMessage() {
    var withHeader = withId("1");
    withHeader.putObject("headers").put("lang", "en");

    assertThat(
            List.of(
                id(withId("1")),
                id(withId("1-")),
                id(withHeader),
                DocumentIds.ofIdentified("other", new AmqpMessage("shop", "k", withId("1"), HELLO)),
                DocumentIds.ofIdentified("posts", new AmqpMessage("sho", "pk", withId("1"), HELLO)),
                DocumentIds.ofIdentified("posts", new AmqpMessage("shop", "j", withId("1"), HELLO)),
                DocumentIds.ofIdentified(
                    "posts", new AmqpMessage("shop", "k", withId("1"), new byte[0]))))
        .doesNotHaveDuplicates();
  }

  @Test
  void anyOtherPropertyOrHeaderTellsTwoMessagesApart() {
    var ids = new ArrayList<>(List.of(id(withId("1"))));
    for (String value : List.of("a", "b")) {
      Stream.of(
              "correlation_id",
              "type",
              "app_id",
              "user_id",
              "reply_to",
              "content_type",
              "content_encoding",
              "priority",
              "cluster_id")
          .forEach(property -> ids.add(id(withId("1").put(property, value))));
      Stream.of("x-tenant-id", "x-death", "x-received-from", "tenant")
          .forEach(header -> ids.add(id(withHeaders(Json.object().put(header, value)))));
    }

    assertThat(ids).doesNotHaveDuplicates();
  }

  @Test
  void aFederatedMessageThatWasRedeliveredUpstreamIsTheSame() {
    Function<Boolean, String> id =
        redelivered -> {
          var headers = Json.object();
          headers
              .putArray("x-received-from")
              .addObject()
              .put("uri", "amqp://a")
              .put("redelivered", redelivered);
          return id(withHeaders(headers));
        };

    assertThat(id.apply(true)).isEqualTo(id.apply(false));
  }

  @Test
  void aStreamsHashIgnoresWhatDidNotCountWhenItWasSaved() {
    var more = withHeaders(Json.object().put("x-tenant-id", "a")).put("correlation_id", "c");

    assertThat(DocumentIds.fingerprint(new AmqpMessage("shop", "k", more, HELLO)))
        .isEqualTo(DocumentIds.fingerprint(new AmqpMessage("shop", "k", withId("1"), HELLO)));
  }

  @Test
  void aHashThatWasSavedWhenDropStoppedAtListsStillNamesItsMessage() {
    var drop = ListenCommand.read(Json.object().put("drop", "body.l.s"), "").drop();
    var message =
        new AmqpMessage("shop", "k", Json.object(), "{\"l\":[{\"s\":1}]}".getBytes(UTF_8));
    String saved = DocumentIds.fingerprint(message);

    assertThat(DocumentIds.fingerprint(message, drop)).isNotEqualTo(saved);
    assertThat(DocumentIds.isFingerprintOf(saved, message, drop)).isTrue();
    assertThat(DocumentIds.isFingerprintOf(saved, message.withBody("{}".getBytes(UTF_8)), drop))
        .isFalse();
  }

  /** The broker writes the very same {@code x-death} for a copy that dies within the second. */
  @Test
  void aCopyIsARepeatIfItComesStraightBackAndNewEachTimeThatItFails() {
    var first = withHeaders(Json.object().put("x-death", "once"));
    var second = copyOf(first, "run1", "work");
    var third = copyOf(second, "run2", "work");

    assertThat(List.of(id(first), id(second), id(third), id(copyOf(first, "run3", "work"))))
        .doesNotHaveDuplicates();
    for (var stored : List.of(first, second, third)) {
      assertThat(id(copyOf(stored, "run4", "shop"))).isEqualTo(id(stored));
    }
  }

  private static ObjectNode copyOf(ObjectNode properties, String run, String sentTo) {
    JsonNode document =
        Json.object()
            .put("_id", id(properties))
            .put("exchange", "shop")
            .put("routing_key", "k")
            .set("properties", properties);
    var copy = properties.deepCopy();
    ReplayHeaders.of(document, run, sentTo, "k").forEach(copy.withObjectProperty("headers")::put);
    return copy;
  }

  private static ObjectNode withHeaders(ObjectNode headers) {
    return withId("1").set("headers", headers);
  }

  @Test
  void anEmptyOrUnreadableMessageIdIsNone() {
    assertThat(id(Json.object())).isNull();
    assertThat(id(withId(""))).isNull();
    assertThat(id(withId("a\ufffd"))).isNull();
    assertThat(id(withId("a").put("correlation_id", "\ufffd"))).isNull();
  }

  @Property(seed = "20261225", tries = 200)
  void anyMessageIdGivesAnIdThatNeedsNoEscaping(@ForAll String text) {
    assertThat(id(withId("_" + text.replace('\ufffd', '?')))).matches("m[A-Za-z0-9]{24,40}");
  }

  @Property(seed = "20261225", tries = 200)
  void idsSortByTimeAndDifferBetweenRelays(
      @ForAll @LongRange(max = 1L << 54) long seq,
      @ForAll @LongRange(min = 1, max = 1L << 54) long later) {
    String first = new DocumentIds().ofTime(seq);

    assertThat(first)
        .isLessThan(new DocumentIds().ofTime(seq + later))
        .isNotEqualTo(new DocumentIds().ofTime(seq));
  }
}
