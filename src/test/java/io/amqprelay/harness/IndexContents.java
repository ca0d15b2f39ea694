package io.amqprelay.harness;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.ByteArrayInputStream;
import java.util.Base64;
import java.util.List;
import java.util.stream.Collectors;
import java.util.zip.InflaterInputStream;
import javax.crypto.Cipher;
import javax.crypto.spec.IvParameterSpec;
import javax.crypto.spec.SecretKeySpec;

/** What an index holds, decrypted and unpacked without the product's code. */
public final class IndexContents {
  private IndexContents() {}

  /** The path of each of its documents' present revisions. */
  public static List<String> revisions(Site site, String db) {
    return site.couch()
        .get(db + "-index/_all_docs")
        .get("rows")
        .valueStream()
        .map(
            row ->
                "%s-index/%s?rev=%s"
                    .formatted(db, row.get("id").asText(), row.at("/value/rev").asText()))
        .toList();
  }

  /** The bytes of all its attachments, as Latin-1. */
  public static String of(Site site, String db) {
    var key =
        new SecretKeySpec(
            Base64.getDecoder()
                .decode(site.couch().get(db + "/_local/amqp-relay-index").get("key").asText()),
            "AES");
    return site
        .couch()
        .get(db + "-index/_all_docs?include_docs=true&attachments=true")
        .findValues("data")
        .stream()
        .map(
            data ->
                Unchecked.get(
                    () -> {
                      byte[] bytes = data.binaryValue();
                      var cipher = Cipher.getInstance("AES/CTR/NoPadding");
                      cipher.init(Cipher.DECRYPT_MODE, key, new IvParameterSpec(bytes, 0, 16));
                      byte[] packed = cipher.doFinal(bytes, 16, bytes.length - 16);
                      return new String(
                          new InflaterInputStream(
                                  new ByteArrayInputStream(packed, 4, packed.length))
                              .readAllBytes(),
                          ISO_8859_1);
                    }))
        .collect(Collectors.joining());
  }
}
