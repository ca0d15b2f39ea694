package io.amqprelay.message.failure;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.amqprelay.message.json.Json;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class FailureTest {
  static ObjectNode json(String text) {
    return (ObjectNode) Json.readCommand(text.replace('\'', '"').getBytes(UTF_8));
  }

  @Test
  void aMessageThatWasRejectedAndThenWaitedFailedWhereItWasRejected() {
    var headers =
        json(
            "{'x-death': [{'queue': 'wait', 'reason': 'expired', 'routing-keys': ['w']}, {'queue': 'billing', 'reason': 'rejected', 'routing-keys': ['order']}]}");

    assertThat(Failure.in(headers, ""))
        .isEqualTo(new Failure(Origin.ofQueue("billing", "order"), "rejected", null, null));
  }

  @Test
  void springNamesAnExchangeAndTheExceptionInsideItsOwn() {
    var headers =
        json(
            "{'x-original-exchange': 'shop', 'x-original-routingKey': 'order', 'x-exception-message': 'order 17 is late', 'x-death': [{'queue': 'wait', 'reason': 'expired'}]}");
    String trace =
        "org.spring.ListenerExecutionFailedException: no\n\tat a.B\nCaused by: com.shop.Billing$Late: order 17 is late\n";

    assertThat(Failure.in(headers.put("x-exception-stacktrace", trace), "error"))
        .isEqualTo(
            new Failure(
                new Origin(null, "shop", "order"),
                "Late: order # is late",
                "com.shop.Billing$Late: order 17 is late",
                trace));
    assertThat(Failure.in(headers.put("x-original-exchange", ""), "error").origin())
        .isEqualTo(Origin.ofQueue("order", "order"));
  }

  @ParameterizedTest
  @CsvSource({
    "rabbitmq://host/vhost/submit-order?temporary=true, other_error, submit-order",
    "rabbitmq://host/a%20b+c, '', a b+c",
    "queue:billing, '', billing",
    "'', billing_error, billing",
    "'', billing_skipped, billing",
    "'', errors, unknown"
  })
  void massTransitNamesTheQueueByItsAddressOrElseByTheErrorQueue(
      String address, String readFrom, String origin) {
    var headers =
        json(
            "{'MT-Reason': 'fault', 'MT-Fault-ExceptionType': 'System.TimeoutException', 'MT-Fault-Message': 'after 30s', 'MT-Fault-StackTrace': 'at X'}");

    Failure failure = Failure.in(headers.put("MT-Fault-InputAddress", address), readFrom);

    assertThat(failure.origin().name()).isEqualTo(origin);
    assertThat(failure.reason()).isEqualTo("TimeoutException: after #");
    assertThat(failure.stackTrace()).isEqualTo("at X");
  }

  @Test
  void nServiceBusNamesTheQueue() {
    var headers =
        json(
            "{'NServiceBus.FailedQ': 'Sales', 'NServiceBus.ExceptionInfo.ExceptionType': 'Shop.Fault`1[Order]', 'NServiceBus.ExceptionInfo.Message': 'no', 'NServiceBus.ExceptionInfo.StackTrace': 'at X'}");

    assertThat(Failure.in(headers, "error"))
        .isEqualTo(
            new Failure(
                Origin.ofQueue("Sales", null), "Fault: no", "Shop.Fault`1[Order]: no", "at X"));
  }

  @Test
  void oddHeadersGiveNoFailureOrAnUnknownOrigin() {
    assertThat(Failure.in(json("{'x-death': 'text', 'a': 1}"), "q")).isNull();
    assertThat(Failure.in(json("{'x-death': [1, {'queue': 2}]}"), "q")).isNull();
    assertThat(Failure.in(json("{'x-original-exchange': null}"), "q")).isEqualTo(Failure.UNKNOWN);
    assertThat(Failure.in(Json.object().put("NServiceBus.FailedQ", "q".repeat(256)), ""))
        .isEqualTo(Failure.UNKNOWN);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "order 17 costs 19.90 | order # costs #",
        "no ORD-2026-17 for ada@example.org. | no # for #.",
        "id=0b8f6c1e-2d4a-4c7e-9f10-3a5b7c9d1e2f is gone | id=# is gone",
        "hash deadbeefdeadbeef | hash #",
        "rows [1, 2, 3] at 2026-12-25T10:00:00Z | rows [#] at #",
        "GET /orders/17/lines failed | GET /orders/#/lines failed",
        "a bad face is no id | a bad face is no id"
      })
  void numbersAndIdsDoNotSplitAGroup(String text, String reason) {
    assertThat(Failure.generalize(text + "\nline two")).isEqualTo(reason);
  }

  @Test
  void aReasonIsShortAndEndsAtAWholeCharacter() {
    assertThat(Failure.generalize("😀".repeat(100_000))).isEqualTo("😀".repeat(160));
    assertThat(Failure.generalize("1.".repeat(100_000))).isEqualTo("#.");
  }

  @Test
  void aCopyThatSpringFailsOnHasTheQueueThatItWasSentToAsItsOrigin() {
    for (String queue : List.of("billing.eu", "q".repeat(250))) {
      var headers =
          Json.object()
              .put("x-original-exchange", Origin.exchangeOfCopies("run", queue))
              .put("x-original-routingKey", "order");
      assertThat(Failure.in(headers, "error").origin())
          .isEqualTo(queue.length() < 250 ? Origin.ofQueue(queue, "order") : Origin.UNKNOWN);
    }
  }
}
