package io.amqprelay.message.body;

import static io.amqprelay.message.body.CompressedBodies.pack;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.zip.Deflater;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.PropertyDefaults;
import net.jqwik.api.Provide;
import net.jqwik.api.constraints.Size;
import org.junit.jupiter.api.Test;

@PropertyDefaults(tries = 100)
class CompressionTest {
  private static final byte[] HELLO = "hello".getBytes(UTF_8);

  @Provide
  Arbitrary<String> encodings() {
    return Arbitraries.of("gzip", "deflate");
  }

  @Property(seed = "20261225")
  void onlyTheWholeUnpacks(
      @ForAll("encodings") String encoding, @ForAll @Size(max = 60) byte[] content)
      throws IOException {
    byte[] packed = pack(encoding, content);

    assertThat(Compression.unpack(encoding, packed)).isEqualTo(content);
    for (int length = 0; length < packed.length; length++) {
      assertThat(Compression.unpack(encoding, Arrays.copyOf(packed, length))).isNull();
    }
  }

  @Property(seed = "20261225")
  void bytesAfterTheEndAreNotDropped(
      @ForAll("encodings") String encoding,
      @ForAll @Size(min = 1, max = 2000) byte[] content,
      @ForAll @Size(min = 1, max = 600) byte[] more)
      throws IOException {
    assertThat(Compression.unpack(encoding, join(pack(encoding, content), more))).isNull();
  }

  @Test
  void joinedGzipFilesUnpackAsOneIfTheLastIsWhole() throws IOException {
    byte[] first = pack("gzip", HELLO);
    byte[] both = join(first, pack("gzip", "!".getBytes(UTF_8)));

    assertThat(Compression.unpack("gzip", both)).asString(UTF_8).isEqualTo("hello!");
    for (int length = first.length + 1; length < both.length; length++) {
      assertThat(Compression.unpack("gzip", Arrays.copyOf(both, length))).isNull();
    }
  }

  @Test
  void aBodyThatNeedsADictionaryIsNotTakenForEmpty() {
    var deflater = new Deflater();
    deflater.setDictionary(HELLO);
    deflater.setInput(HELLO);
    deflater.finish();
    byte[] packed = new byte[100];
    int length = deflater.deflate(packed);
    deflater.end();

    assertThat(Compression.unpack("deflate", Arrays.copyOf(packed, length))).isNull();
  }

  @Test
  void theEncodingIsReadInAnyCaseAndOthersAreLeftAlone() throws IOException {
    assertThat(Compression.unpack(" X-GZip", pack("gzip", HELLO))).isEqualTo(HELLO);
    assertThat(Compression.unpack("DEFLATE ", pack("deflate", HELLO))).isEqualTo(HELLO);
    assertThat(Compression.unpack("br", pack("gzip", HELLO))).isNull();
    assertThat(Compression.unpack(null, pack("gzip", HELLO))).isNull();
  }

  @Test
  void itUnpacksUpToTheLimit() throws IOException {
    byte[] most = pack("gzip", new byte[Compression.LIMIT]);

    assertThat(Compression.unpack("gzip", most).length).isEqualTo(Compression.LIMIT);
    assertThat(Compression.unpack("gzip", join(most, pack("gzip", new byte[1]))) == null).isTrue();
  }

  private static byte[] join(byte[] first, byte[] second) {
    return ByteBuffer.allocate(first.length + second.length).put(first).put(second).array();
  }
}
