package io.amqprelay.relay.document;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.amqprelay.config.Json;
import java.util.List;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.LongRange;
import org.junit.jupiter.api.Test;

class IdsTest {
  private static final byte[] HELLO = "hello".getBytes(UTF_8);

  private static ObjectNode withId(String id) {
    return Json.object().put("message_id", id);
  }

  private static String id(ObjectNode properties) {
    return Ids.ofIdentified("posts", new Message("shop", "k", properties, HELLO));
  }

  /** Were one of these to change, messages stored before an upgrade would be stored again. */
  @Test
  void storedIdsNeverChange() {
    var withHeaders = withId("order-17/é");
    var nested = withHeaders.putObject("headers").put("z", true).putObject("a");
    nested.putArray("c").add(1).add("é");
    nested.put("b", Double.parseDouble("2e23")); // Java 17 and 19 print it differently.
    var fingerprint = Ids.fingerprint(new Message("shop", "k", Json.object(), HELLO));

    assertThat(id(withId("order-17/é"))).isEqualTo("morder17b6065cab8d947b215535e713");
    assertThat(id(withHeaders)).isEqualTo("morder17766895f2e1dd4bd656b72ea9");
    assertThat(Ids.ofStreamed("ab", 255, fingerprint)).isEqualTo("sab0000000000fff364d1c525855f91");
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
                Ids.ofIdentified("other", new Message("shop", "k", withId("1"), HELLO)),
                Ids.ofIdentified("posts", new Message("sho", "pk", withId("1"), HELLO)),
                Ids.ofIdentified("posts", new Message("shop", "j", withId("1"), HELLO)),
                Ids.ofIdentified("posts", new Message("shop", "k", withId("1"), new byte[0]))))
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
    String first = new Ids().ofTime(seq);

    assertThat(first).isLessThan(new Ids().ofTime(seq + later)).isNotEqualTo(new Ids().ofTime(seq));
  }
}
