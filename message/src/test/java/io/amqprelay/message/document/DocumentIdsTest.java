package io.amqprelay.message.document;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.amqprelay.message.json.Json;
import java.util.List;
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
    again.putObject("headers").put("x-delivery-count", 2);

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
  void anEmptyOrUnreadableMessageIdIsNone() {
    assertThat(id(Json.object())).isNull();
    assertThat(id(withId(""))).isNull();
    assertThat(id(withId("a\ufffd"))).isNull();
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
