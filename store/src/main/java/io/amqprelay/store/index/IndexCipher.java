package io.amqprelay.store.index;

import com.google.common.primitives.Bytes;
import java.security.GeneralSecurityException;
import java.security.SecureRandom;
import java.util.Base64;
import javax.crypto.Cipher;
import javax.crypto.spec.IvParameterSpec;
import javax.crypto.spec.SecretKeySpec;

/** Encrypts the index's attachments with AES in counter mode. Each starts with its random nonce. */
final class IndexCipher {
  private static final int BYTES = 16;
  private static final SecureRandom RANDOM = new SecureRandom();

  private final SecretKeySpec key;

  IndexCipher(String key) {
    this.key = new SecretKeySpec(Base64.getDecoder().decode(key), "AES");
  }

  static String newKey() {
    return Base64.getEncoder().encodeToString(random());
  }

  private static byte[] random() {
    byte[] bytes = new byte[BYTES];
    RANDOM.nextBytes(bytes);
    return bytes;
  }

  byte[] encrypt(byte[] plain) {
    byte[] nonce = random();
    return Bytes.concat(nonce, apply(nonce, plain, 0));
  }

  byte[] decrypt(byte[] encrypted) {
    if (encrypted.length < BYTES) {
      throw new IndexMismatchException("one of its attachments is missing");
    }
    return apply(encrypted, encrypted, BYTES);
  }

  /** In counter mode, decrypting is encrypting again. */
  private byte[] apply(byte[] nonce, byte[] input, int from) {
    try {
      Cipher cipher = Cipher.getInstance("AES/CTR/NoPadding");
      cipher.init(Cipher.ENCRYPT_MODE, key, new IvParameterSpec(nonce, 0, BYTES));
      return cipher.doFinal(input, from, input.length - from);
    } catch (GeneralSecurityException e) {
      throw new IllegalStateException("Java lacks AES", e);
    }
  }
}
