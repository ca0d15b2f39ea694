package io.amqprelay.faults;

import static org.assertj.core.api.Assertions.assertThat;

import io.amqprelay.harness.Cli;
import io.amqprelay.harness.PrivateAuthority;
import io.amqprelay.harness.ServerPair.Server;
import io.amqprelay.harness.proxy.TcpProxy;
import javax.net.ssl.SSLContext;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

@Tag("slow")
class TlsIT extends BehindProxies {
  @AutoClose private static PrivateAuthority authority;
  private static SSLContext thisHost;
  private static SSLContext otherHost;

  @BeforeAll
  static void issueCertificates() {
    authority = new PrivateAuthority();
    thisHost = authority.issue("ip:127.0.0.1");
    otherHost = authority.issue("dns:other.invalid");
  }

  @ParameterizedTest
  @ValueSource(strings = {"RELAY_CA_FILE", "the JVM's trust store"})
  void bothServersAreReachedWithAPrivateAuthority(String trustedBy) {
    try (var amqps = tlsTo(Server.RABBITMQ, thisHost);
        var https = tlsTo(Server.COUCHDB, thisHost)) {
      var tls = through(https, Server.COUCHDB, through(amqps, Server.RABBITMQ, site.cli()));
      var cli =
          trustedBy.equals("RELAY_CA_FILE")
              ? tls.withEnv(trustedBy, authority.pemFile().toString())
              : tls.withJvmFlags(authority.trustStoreFlags());
      site.startRelay(cli);
      var posts = listen("posts");
      posts.sendWithIds(50);
      posts.awaitAll();
      assertThat(amqps.cut()).isPositive();
      assertThat(https.cut()).isPositive();
      posts.sendWithIds(50);
      posts.awaitOnceInOrder();
      assertThat(cli.run("list").ok().out()).contains(posts.id);
    }
  }

  @Test
  void anAmqpUrlMayNameItsAuthority() {
    try (var amqps = tlsTo(Server.RABBITMQ, thisHost)) {
      var url = through(amqps, Server.RABBITMQ, site.cli()).env().get("AMQP_URL");
      var cli = site.cli().withEnv("AMQP_URL", url + "?cacertfile=" + authority.pemFile());
      site.startRelay(cli);
      assertThat(amqps.accepted()).isPositive();
      assertThat(site.logs()).doesNotContain("are ignored");
    }
  }

  @ParameterizedTest
  @EnumSource
  void aCertificateForAnotherHostIsRefused(Server server) {
    assertRefused(server, otherHost, "--ca-file", authority.pemFile().toString());
    assertThat(site.logs()).containsPattern("(?i)subject alternative name|host ?name");
  }

  @ParameterizedTest
  @EnumSource
  void anUnknownAuthorityIsRefused(Server server) {
    assertRefused(server, thisHost);
    assertThat(site.logs()).contains("--ca-file");
  }

  private void assertRefused(Server server, SSLContext identity, String... options) {
    try (var proxy = tlsTo(server, identity)) {
      var relay = site.launchRelay(through(proxy, server, site.cli()), options);
      Logs.awaitMatch(relay, "certificat|subject alternative name");
      Logs.awaitRetries(proxy::accepted);
      assertThat(couchdb.requests()).as("requests behind the TLS proxy").isZero();
      assertThat(site.amqp().exchangeExists(site.commandExchange())).isFalse();
    }
  }

  private TcpProxy tlsTo(Server server, SSLContext identity) {
    int port = server == Server.COUCHDB ? couchdb.port() : site.servers().amqpPort();
    return TcpProxy.tlsTo("127.0.0.1", port, identity);
  }

  private Cli through(TcpProxy tls, Server server, Cli cli) {
    return server == Server.COUCHDB
        ? cli.withEnv("COUCHDB_URL", site.servers().couchUrl(tls.port()).replace("http:", "https:"))
        : cli.withEnv("AMQP_URL", site.servers().amqpUrl(tls.port()).replace("amqp:", "amqps:"));
  }
}
