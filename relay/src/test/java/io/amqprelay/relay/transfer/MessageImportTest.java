package io.amqprelay.relay.transfer;

import static java.nio.charset.StandardCharsets.UTF_16;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.amqprelay.store.AppendOutcome;
import io.amqprelay.store.NewMessage;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class MessageImportTest {
  private static final String GOOD = "{'_id':'a','feed':'f','seq':1,'body':[1.0,1e+21,{'_rev':1}]}";

  private final List<List<NewMessage>> batches = new ArrayList<>();
  private final List<String> bad = new ArrayList<>();

  @Test
  void aByteOrderMarkCrLfBlankLinesAndARevChangeNothing() throws IOException {
    assertThat(run("\ufeff" + GOOD + "\r\n\r\n{'_rev':'1-a'," + GOOD.substring(1))).isTrue();

    assertThat(bad).isEmpty();
    assertThat(batches.get(0))
        .map(it -> new String(it.document().json(), UTF_8).replace('"', '\''))
        .containsExactly(GOOD, GOOD);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          {'_id':'b','feed':'f','seq':1                                       | cut short
          {'_id':'b','feed':'f','seq':1,'body':'x                             | not valid JSON
          hello                                                               | not valid JSON
          [1]                                                                 | not a JSON object
          {'_id':'b','_id':'c','feed':'f','seq':1}                            | repeats a key
          {'_id':'_design/x','feed':'f','seq':1}                              | a message's _id
          {'_id':'b','feed':'f','seq':'1'}                                    | no seq
          {'_id':'b','seq':1}                                                 | no feed
          {'_id':'b','feed':'f','seq':1,'_deleted':true}                      | _deleted
          {'_id':'b','feed':'f','seq':1,'format':'attachment'}                | the line lacks
          {'_id':'b','feed':'f','seq':1,'_attachments':{'body':{'stub':true}}} | has no data
          {'_id':'b','feed':'f','seq':1,'_attachments':{'body':{'data':'A!'}}} | not base64
          {'_id':'refused','feed':'f','seq':1}                                | refused: forbidden
          """)
  void aBadLineIsReportedWithItsNumberAndTheOthersAreStored(String line, String reason)
      throws IOException {
    run(GOOD + "\n\n" + line + "\n" + GOOD + "\n");

    assertThat(bad).singleElement().asString().startsWith("3: ").contains(reason);
    assertThat(batches.get(0)).filteredOn(it -> it.document().id().equals("a")).hasSize(2);
  }

  @ParameterizedTest
  @ValueSource(strings = {"%s\n%s\n", "[%s,%s]", "\ufeff[\r\n  %s,\r\n  %s\r\n]\r\n", "%s %s"})
  void prettyPrintedDocumentsAndAnArrayGiveTheSame(String layout) throws IOException {
    String pretty = GOOD.replace(",", ",\n    ").replace("'a'", "'a\\'}['");
    assertThat(run(layout.formatted(pretty, pretty))).isTrue();
    assertThat(bad).isEmpty();
    assertThat(batches.get(0)).map(NewMessage::id).containsExactly("a\"}[", "a\"}[");
  }

  @Test
  void aFeedsNamePastTheLimitIsStoredAndCounted() throws IOException {
    String file =
        "{'_id':'a','seq':1,'feed':'%1$s'} {'_id':'b','seq':1,'feed':['f','%1$s']} {'_id':'c','seq':1,'feed':'f','body':'%1$s'}";
    var lines = new MessageImport(this::store, null, this::note);

    lines.run(
        new ByteArrayInputStream(
            file.formatted(".".repeat(1_025)).replace('\'', '"').getBytes(UTF_8)));

    assertThat(batches.get(0)).hasSize(3);
    assertThat(lines.withLongFeedNames()).isEqualTo(2);
  }

  @Test
  void anArrayThatIsCutShortIsReported() throws IOException {
    run("[" + GOOD + ",\n");
    assertThat(bad).containsExactly("2: the array is cut short");
  }

  @Test
  void aHugeDocumentIsRefusedBeforeItIsHeld() throws IOException {
    run("{'_id':'l','feed':'f','seq':1,'body':'" + "x".repeat(20 << 20) + "'}\n" + GOOD);
    assertThat(bad).singleElement().asString().contains("16 MiB beside its attachments");
    assertThat(batches.get(0)).hasSize(1);
  }

  @Test
  void batchesAreBoundedByCountAndBySize() throws IOException {
    String large = "{'_id':'l','feed':'f','seq':1,'body':'" + "x".repeat(3 << 20) + "'}\n";
    run((GOOD + "\n").repeat(1_001) + large.repeat(3));

    assertThat(batches).map(List::size).containsExactly(1_000, 3, 1);
  }

  @Test
  void theWrongKindOfFileIsGivenUpSoon() throws IOException {
    assertThat(run("a,b\n".repeat(1_000))).isFalse();
    assertThat(bad).hasSize(100);
    assertThatThrownBy(() -> run(GOOD.getBytes(UTF_16))).hasMessageContaining("UTF-16");
    assertThatThrownBy(() -> run(new byte[] {0x1f, (byte) 0x8b})).hasMessageContaining("gunzip");
  }

  @Test
  void theLineAfterOneThatIsTooLongCanBeRead() throws IOException {
    var lines =
        new DocumentInput(
            new ByteArrayInputStream(("x".repeat(200_000) + "\nnext").getBytes(UTF_8)), 10);

    assertThat(lines.next()).isTrue();
    assertThatThrownBy(lines::readAllBytes).isInstanceOf(DocumentInput.TooLongException.class);
    assertThat(lines.next()).isTrue();
    assertThat(lines.readAllBytes()).asString(UTF_8).isEqualTo("next");
    assertThat(lines.next()).isFalse();
  }

  private boolean run(String file) throws IOException {
    return run(file.replace('\'', '"').getBytes(UTF_8));
  }

  private boolean run(byte[] file) throws IOException {
    return new MessageImport(this::store, null, this::note).run(new ByteArrayInputStream(file));
  }

  private List<AppendOutcome> store(List<NewMessage> items) {
    batches.add(items);
    return items.stream()
        .map(
            it ->
                it.document().id().equals("refused")
                    ? new AppendOutcome(AppendOutcome.Kind.REFUSED, "forbidden")
                    : new AppendOutcome(AppendOutcome.Kind.WRITTEN, ""))
        .toList();
  }

  private void note(long line, AppendOutcome result) {
    if (result.kind() == AppendOutcome.Kind.REFUSED) {
      bad.add(line + ": " + result.reason());
    }
  }
}
