package io.amqprelay.harness;

import java.nio.file.Files;
import java.nio.file.Path;
import java.security.KeyStore;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import javax.net.ssl.KeyManagerFactory;
import javax.net.ssl.SSLContext;

/** A certificate authority that no JVM trusts, made with {@code keytool}. */
public final class PrivateAuthority implements AutoCloseable {
  private static final String PASSWORD = "only-a-test";

  private final TempFolder folder = TempFolder.create();

  public PrivateAuthority() {
    generate("ca", "-ext", "bc:c");
    var pem = keytool("-exportcert", "-rfc", "-alias", "ca");
    Unchecked.run(() -> Files.writeString(pemFile(), pem));
  }

  /** The authority's own certificate. */
  public Path pemFile() {
    return folder.path().resolve("ca.pem");
  }

  /** A server's identity under a name such as {@code ip:127.0.0.1} or {@code dns:example.org}. */
  public SSLContext issue(String name) {
    generate(name, "-signer", "ca", "-ext", "san=" + name);
    return Unchecked.get(
        () -> {
          var store = KeyStore.getInstance(storeFile().toFile(), PASSWORD.toCharArray());
          for (var alias : Collections.list(store.aliases())) {
            if (!alias.equals(name)) {
              store.deleteEntry(alias);
            }
          }
          var keys = KeyManagerFactory.getInstance(KeyManagerFactory.getDefaultAlgorithm());
          keys.init(store, PASSWORD.toCharArray());
          var context = SSLContext.getInstance("TLS");
          context.init(keys.getKeyManagers(), null, null);
          return context;
        });
  }

  /** The JVM flags that trust this authority. */
  public String[] trustStoreFlags() {
    return new String[] {
      "-Djavax.net.ssl.trustStore=" + storeFile(), "-Djavax.net.ssl.trustStorePassword=" + PASSWORD
    };
  }

  @Override
  public void close() {
    folder.close();
  }

  private Path storeFile() {
    return folder.path().resolve("keys.p12");
  }

  private void generate(String alias, String... options) {
    var common = Stream.of("-genkeypair", "-keyalg", "EC", "-alias", alias, "-dname", "O=" + alias);
    keytool(Stream.concat(common, Stream.of(options)).toArray(String[]::new));
  }

  private String keytool(String... args) {
    var command = new ArrayList<>(List.of(args));
    command.add(0, Path.of(System.getProperty("java.home"), "bin", "keytool").toString());
    command.addAll(List.of("-keystore", storeFile().toString(), "-storepass", PASSWORD));
    return Program.run(command, Map.of()).ok().out();
  }
}
