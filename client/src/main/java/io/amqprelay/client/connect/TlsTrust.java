package io.amqprelay.client.connect;

import io.amqprelay.message.json.ConfigException;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.security.cert.Certificate;
import java.security.cert.CertificateException;
import java.security.cert.CertificateFactory;
import javax.net.ssl.SSLContext;
import javax.net.ssl.TrustManagerFactory;
import org.jspecify.annotations.Nullable;

/** Whose certificates to believe: the authorities in a PEM file, or else the JVM's. */
public record TlsTrust(@Nullable Path caFile) {

  /** Itself, or a {@link ConfigException} now if the file is of no use. */
  public TlsTrust checked() {
    if (caFile != null) {
      context();
    }
    return this;
  }

  /** The first call is slow, so ask for the context only where TLS is used. */
  public SSLContext context() {
    try {
      if (caFile == null) {
        return SSLContext.getDefault();
      }
      TrustManagerFactory trust =
          TrustManagerFactory.getInstance(TrustManagerFactory.getDefaultAlgorithm());
      trust.init(authorities(caFile));
      SSLContext context = SSLContext.getInstance("TLS");
      context.init(null, trust.getTrustManagers(), null);
      return context;
    } catch (IOException | GeneralSecurityException e) {
      throw new ConfigException(
          "--ca-file", "cannot read certificates (" + e.getMessage() + "); name a PEM file");
    }
  }

  private static KeyStore authorities(Path file) throws IOException, GeneralSecurityException {
    KeyStore store = KeyStore.getInstance(KeyStore.getDefaultType());
    store.load(null, null);
    try (InputStream pem = Files.newInputStream(file)) {
      for (Certificate each : CertificateFactory.getInstance("X.509").generateCertificates(pem)) {
        store.setCertificateEntry("authority " + store.size(), each);
      }
    }
    if (store.size() == 0) {
      throw new CertificateException(file + " has none");
    }
    return store;
  }
}
