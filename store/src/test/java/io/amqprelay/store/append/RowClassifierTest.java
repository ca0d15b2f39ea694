package io.amqprelay.store.append;

import static io.amqprelay.store.AppendOutcome.Kind.UNCONFIRMED;
import static io.amqprelay.store.AppendOutcome.Kind.WRITTEN;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.amqprelay.client.couch.CouchException;
import io.amqprelay.message.json.Json;
import io.amqprelay.store.AppendOutcome;
import java.net.SocketException;
import java.net.SocketTimeoutException;
import java.util.Collections;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class RowClassifierTest {
  private static final String OK = "{'id': 'a', 'ok': true, 'rev': '1-x'}";

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          'ok': true, 'rev': '1-x'                             | WRITTEN | true  | ``
          'rev': '1-x'                                         | WRITTEN | true  | ``
          'error': 'conflict', 'reason': 'taken'               | EXISTS  | true  | ``
          'error': 'forbidden', 'reason': 'no'                 | REFUSED | false | forbidden: no
          'error': 'forbidden', 'reason': {'a': 1}             | REFUSED | false | forbidden: {"a":1}
          'error': 'unauthorized', 'reason': 'no'              | REFUSED | false | unauthorized: no
          'error': 'forbidden', 'reason': 'no', 'rev': '1-x'   | REFUSED | false | forbidden: no
          'error': 'unknown_error', 'reason': 'x'              | FAILED  | false | unknown_error: x
          'error': 'internal_server_error', 'reason': 'x'      | FAILED  | false | internal_server_error: x
          'error': 'timeout', 'reason': 'x', 'rev': '1-x'      | FAILED  | false | timeout: x
          'error': 'not_invented_yet', 'reason': 'x'           | FAILED  | false | not_invented_yet: x
          'ok': true                                           | FAILED  | false | `: `
          """)
  void aRowOfA201(String fields, AppendOutcome.Kind kind, boolean stored, String reason) {
    var outcomes = classify(201, "[" + OK + ", {'id': 'b', " + fields + "}]", "a", "b");

    assertThat(outcomes)
        .containsExactly(new AppendOutcome(WRITTEN, ""), new AppendOutcome(kind, reason));
    assertThat(outcomes.get(1).isStored()).isEqualTo(stored);
  }

  @Test
  void noOtherStatusConfirmsARow() {
    var rows = "[" + OK + ", {'id': 'b', 'error': 'conflict'}, {'id': 'c', 'error': 'forbidden'}]";
    for (int status : IntStream.range(100, 600).filter(it -> it != 201).toArray()) {
      var reason = status == 202 ? "202: the write quorum was missed" : status + " in place of 201";
      assertThat(classify(status, rows, "a", "b", "c"))
          .hasSize(3)
          .containsOnly(new AppendOutcome(UNCONFIRMED, "CouchDB answered " + reason));
    }
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "[]",
        "[{'id': 'a', 'rev': '1-x'}]",
        "[{'id': 'b', 'rev': '1-x'}, {'id': 'a', 'rev': '1-x'}]",
        "[{'id': 'a', 'rev': '1-x'}, {'rev': '1-x'}]",
        "[{'id': 'a', 'rev': '1-x'}, {'id': 'b', 'rev': '1-x'}, {'id': 'c', 'rev': '1-x'}]"
      })
  void rowsThatAreNotThoseOfTheRequestConfirmNothing(String rows) {
    assertThat(classify(201, rows, "a", "b"))
        .extracting(AppendOutcome::kind)
        .containsExactly(UNCONFIRMED, UNCONFIRMED);
  }

  @ParameterizedTest
  @CsvSource({
    "400, 1, REFUSED, why",
    "413, 1, REFUSED, why",
    "500, 1, FAILED, 500 why",
    "400, 2, UNCONFIRMED, the message",
    "413, 2, UNCONFIRMED, the message",
    "500, 2, UNCONFIRMED, the message"
  })
  void anErrorThatAProbeDoesNotGetIsTheDocuments(
      int status, int documents, AppendOutcome.Kind kind, String reason) {
    assertThat(failed(status, documents, true))
        .hasSize(documents)
        .containsOnly(new AppendOutcome(kind, reason, status == 500));
  }

  @ParameterizedTest
  @ValueSource(ints = {1, 2})
  void anyOtherErrorBlamesNoDocument(int documents) {
    var unconfirmed = Collections.nCopies(documents, new AppendOutcome(UNCONFIRMED, "the message"));
    for (int status = 0; status < 600; status++) {
      assertThat(failed(status, documents, false)).isEqualTo(unconfirmed);
      if (!List.of(400, 413, 500).contains(status)) {
        assertThat(failed(status, documents, true)).isEqualTo(unconfirmed);
      }
    }
  }

  @ParameterizedTest
  @CsvSource({
    "1, false, true, FAILED",
    "2, false, true, UNCONFIRMED",
    "2, false, false, UNCONFIRMED",
    "2, true, true, UNCONFIRMED"
  })
  void aLargeUploadThatIsResetMayBeTooLarge(
      int documents, boolean timeout, boolean probeWritten, AppendOutcome.Kind kind) {
    var cause = timeout ? new SocketTimeoutException() : new SocketException("Broken pipe");
    var answer =
        new BulkAnswer.Failure(new CouchException(0, "", "", cause), (256 << 10) + 1, probeWritten);

    assertThat(RowClassifier.classify(List.of("a", "b").subList(0, documents), answer))
        .extracting(AppendOutcome::kind)
        .containsOnly(kind);
    assertThat(RowClassifier.blamesDocuments(answer)).isEqualTo(probeWritten && !timeout);
  }

  private static List<AppendOutcome> failed(int status, int documents, boolean probeWritten) {
    var error = new CouchException(status, "why", "the message", null);
    return RowClassifier.classify(
        List.of("a", "b").subList(0, documents),
        new BulkAnswer.Failure(error, 256 << 10, probeWritten));
  }

  private static List<AppendOutcome> classify(int status, String rows, String... ids) {
    var parsed = Json.readCommand(rows.replace('\'', '"').getBytes(UTF_8));
    return RowClassifier.classify(
        List.of(ids), new BulkAnswer.Rows(status, parsed.valueStream().toList()));
  }
}
