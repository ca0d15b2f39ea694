package io.amqprelay.relay.stream;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.rabbitmq.client.AMQP.BasicProperties;
import com.rabbitmq.client.impl.ValueWriter;
import io.amqprelay.message.path.MessageFields;
import java.io.ByteArrayOutputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.math.BigDecimal;
import java.time.Instant;
import java.util.Arrays;
import java.util.Date;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class OffsetHeaderTest {
  @Test
  void aMissingOffsetIsNotTakenForZero() throws IOException {
    assertThat(OffsetHeader.read(with(Map.of("x-stream-offset", 0L)))).isZero();
    for (var properties :
        List.of(
            new BasicProperties(),
            with(Map.of("other", 1L)),
            with(Map.of("x-stream-offset", "first")),
            unreadable(Map.of("nested", Map.of("x-stream-offset", 1L))))) {
      assertThatThrownBy(() -> OffsetHeader.read(properties))
          .isInstanceOf(MissingOffsetException.class);
    }
  }

  @Test
  void theOffsetIsFoundAmongUnreadableHeadersOfEveryType() throws IOException {
    var headers = new LinkedHashMap<String, Object>();
    Arrays.asList(
            null,
            true,
            (byte) 1,
            (short) 1,
            1,
            1L,
            1f,
            1d,
            BigDecimal.ONE,
            Date.from(Instant.EPOCH),
            "text",
            new byte[3],
            List.of(1),
            Map.of("x-stream-offset", 1L))
        .forEach(value -> headers.put("header " + headers.size(), value));
    headers.put("x-stream-offset", 41L);

    assertThat(OffsetHeader.read(unreadable(headers))).isEqualTo(41);
  }

  private static BasicProperties unreadable(Map<String, Object> headers) throws IOException {
    var bytes = new ByteArrayOutputStream();
    new ValueWriter(new DataOutputStream(bytes)).writeTable(headers);
    var entries = Arrays.copyOfRange(bytes.toByteArray(), Integer.BYTES, bytes.size());
    return with(Map.of(MessageFields.UNREADABLE_HEADERS, entries));
  }

  private static BasicProperties with(Map<String, Object> headers) {
    return new BasicProperties.Builder().headers(headers).build();
  }
}
