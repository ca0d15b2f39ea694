package io.amqprelay.store.read;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.amqprelay.client.couch.CouchException;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class IndexFallbackTest {
  @ParameterizedTest
  @ValueSource(ints = {404, 500})
  void oneFailureDoesNotSendAReadToTheFeedView(int status) {
    assertThat(readWithFailures(1, status)).isEqualTo("by index");
  }

  @ParameterizedTest
  @ValueSource(ints = {404, 500})
  void aFailureThatLastsIsTheReasonToDoWithoutTheIndex(int status) {
    assertThat(readWithFailures(100, status)).isEqualTo("broken; try again");
  }

  @ParameterizedTest
  @ValueSource(ints = {0, 401, 503})
  void anOutageOrARefusalIsPassedOn(int status) {
    assertThatThrownBy(() -> readWithFailures(1, status)).hasMessage("broken");
  }

  private static String readWithFailures(int failures, int status) {
    var tries = new AtomicInteger();
    return IndexFallback.read(
        distrust -> {
          if (distrust == null && tries.incrementAndGet() <= failures) {
            throw new CouchException(status, "", "broken", null);
          }
          return distrust == null ? "by index" : distrust;
        });
  }
}
