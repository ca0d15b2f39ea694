package io.amqprelay.relay.live;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.amqprelay.message.body.BodyText;
import io.amqprelay.message.body.ContentType;
import io.amqprelay.message.filter.Filter;
import io.amqprelay.message.json.Json;
import io.amqprelay.message.select.DocumentContent;
import io.amqprelay.message.select.Selection;
import io.amqprelay.message.where.Where;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class SharedMessageTest {
  @Test
  void aLargeBodyIsReadOnceForAllStreamsWithTheSameVerdicts() {
    byte[] body =
        "{\"pad\":\"%s\",\"n\":1000.0,\"items\":[{\"a\":1,\"b\":2},{\"a\":3}],\"tags\":[\"x\"]}"
            .formatted("x".repeat(1 << 20))
            .getBytes(UTF_8);
    var reads = new AtomicInteger();
    var text =
        new BodyText(
            ContentType.JSON,
            new BodyText.Source() {
              @Override
              public <T> T read(BodyText.StreamFunction<T> reader) throws IOException {
                reads.incrementAndGet();
                return reader.apply(new ByteArrayInputStream(body));
              }
            });
    var message = new DocumentContent(Json.object().put("feed", "f").put("seq", 1), () -> text);
    List<Selection> selections = new ArrayList<>();
    IntStream.range(0, 2_000)
        .forEach(n -> selections.add(Selection.ALL.withFilter(Filter.parse("n>" + n, "filter"))));
    selections.add(Selection.ALL.withFilter(Filter.parse("items[last].a=3&tags", "filter")));
    selections.add(Selection.ALL.withWhere(Where.parse("body.items.exists(i, i.b == 2)", "where")));
    var shared = new SharedMessage(message, selections);

    assertThat(selections.stream().filter(it -> it.judge(shared).matches())).hasSize(1_002);
    assertThat(reads).hasValue(1);
  }
}
