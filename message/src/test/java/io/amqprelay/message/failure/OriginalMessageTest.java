package io.amqprelay.message.failure;

import static io.amqprelay.message.failure.FailureTest.json;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.amqprelay.message.json.Json;
import org.junit.jupiter.api.Test;

class OriginalMessageTest {
  private static final String STORED = "{'exchange': 'dlx', 'routing_key': 'dead'}";
  private static final String EXPIRED =
      "{'headers': {'a': 1, 'x-first-death-queue': 'q', 'x-death': [{'queue': 'q', 'reason': 'expired', 'routing-keys': ['k'], 'original-expiration': '500'}]}}";
  private static final String TRACED =
      "{'headers': {'exchange_name': 'shop', 'routing_keys': ['order'], 'properties': {'message_id': 'm', 'headers': {'a': 1}}}}";

  private static OriginalMessage of(ObjectNode document, String properties, boolean consumed) {
    return OriginalMessage.of(document, json(properties), Json.object(), queue -> consumed);
  }

  @Test
  void oneThatExpiredBeforeAConsumerGotItHasItsKeyAndExpirationAgain() {
    var original = of(json(STORED), EXPIRED, true);

    assertThat(original.origin()).isEqualTo(Origin.ofQueue("q", "k"));
    assertThat(original.routingKey()).isEqualTo("k");
    assertThat(original.properties()).isEqualTo(json("{'headers': {'a': 1}, 'expiration': '500'}"));
  }

  @Test
  void oneThatWaitedInADelayQueueHasNotFailed() {
    var original = of(json(STORED), EXPIRED, false);

    assertThat(original.origin()).isEqualTo(new Origin(null, "dlx", "dead"));
    assertThat(original.properties()).isEqualTo(json(EXPIRED));
  }

  @Test
  void aDeadLetterListenersMessageHasFailedThoughItsQueueHasNoConsumer() {
    var headers = json(EXPIRED).get("headers");
    ObjectNode document = json(STORED).set(Failure.FIELD, Failure.in(headers, "").toJson(headers));

    assertThat(of(document, EXPIRED, false).origin()).isEqualTo(Origin.ofQueue("q", "k"));
  }

  @Test
  void aFrameworksFailureHeadersGoAndItsOthersStay() {
    var original =
        of(
            json(STORED),
            "{'headers': {'NServiceBus.FailedQ': 'Sales', 'NServiceBus.Retries': '3', 'NServiceBus.ExceptionInfo.Message': 'no', 'NServiceBus.MessageId': 'm'}}",
            false);

    assertThat(original.origin().queue()).isEqualTo("Sales");
    assertThat(original.properties())
        .isEqualTo(json("{'headers': {'NServiceBus.MessageId': 'm'}}"));
  }

  @Test
  void aFailureWhoseOriginIsNotKnownDoesNotGoBackToTheErrorExchange() {
    var original =
        of(json(STORED), "{'headers': {'MT-Reason': 'fault', 'MT-Activity-Id': 'a'}}", false);

    assertThat(original.origin()).isEqualTo(Origin.UNKNOWN);
    assertThat(original.properties()).isEqualTo(json("{'headers': {'MT-Activity-Id': 'a'}}"));
  }

  @Test
  void massTransitsErrorExchangeNamesTheQueue() {
    var document = json("{'exchange': 'billing_error', 'routing_key': ''}");

    assertThat(of(document, "{'headers': {'MT-Reason': 'fault'}}", false).origin().queue())
        .isEqualTo("billing");
  }

  @Test
  void aFirehoseCopyIsUnwrapped() {
    var document = json("{'exchange': 'amq.rabbitmq.trace', 'routing_key': 'publish.shop'}");

    var published = of(document, TRACED, false);
    var delivered = of(document.put("routing_key", "deliver.billing"), TRACED, false);

    assertThat(published.origin()).isEqualTo(new Origin(null, "shop", "order"));
    assertThat(published.routingKey()).isEqualTo("order");
    assertThat(published.properties()).isEqualTo(json("{'message_id': 'm', 'headers': {'a': 1}}"));
    assertThat(delivered.origin()).isEqualTo(Origin.ofQueue("billing", "order"));
  }
}
