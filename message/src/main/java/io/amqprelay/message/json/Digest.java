package io.amqprelay.message.json;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.HexFormat;

/**
 * SHA-256 over a list of parts. Stored ids are made from it, so what it gives for the same parts
 * must never change.
 */
public final class Digest {
  private final MessageDigest sha;

  public Digest() {
    try {
      sha = MessageDigest.getInstance("SHA-256");
    } catch (NoSuchAlgorithmException e) {
      throw new AssertionError("every Java platform has SHA-256", e);
    }
  }

  /** Each part goes in with its length, so that ("ab", "c") and ("a", "bc") differ. */
  public Digest add(byte[] part) {
    sha.update(ByteBuffer.allocate(Integer.BYTES).putInt(part.length).array());
    sha.update(part);
    return this;
  }

  public Digest add(String part) {
    return add(part.getBytes(UTF_8));
  }

  /** The digest's first {@code bytes} bytes. */
  public String hex(int bytes) {
    return HexFormat.of().formatHex(sha.digest(), 0, bytes);
  }
}
