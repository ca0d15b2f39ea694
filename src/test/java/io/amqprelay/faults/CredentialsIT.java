package io.amqprelay.faults;

import static io.amqprelay.harness.JsonNodes.json;
import static io.amqprelay.harness.PlainCouchClient.escape;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.amqprelay.harness.Amqp;
import io.amqprelay.harness.Amqp.Message;
import io.amqprelay.harness.Cli;
import io.amqprelay.harness.Result;
import io.amqprelay.harness.Rpc;
import io.amqprelay.harness.Site;
import io.amqprelay.harness.proxy.Answer;
import java.time.Duration;
import java.util.HexFormat;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("slow")
class CredentialsIT extends BehindProxies {
  private static final String PUNCTUATION = " +/@%41#?&=\\\"'$";
  private static final String SECRET = "s3cr3t";

  @Test
  void anyCharacterWorksInAUrlsUserPasswordAndVirtualHost() {
    var user = site.name("jö€" + PUNCTUATION);
    var password = SECRET + ":pä😀" + PUNCTUATION;
    var vhost = site.name("a+b/c d");
    addUsers(user, password, vhost);
    var login = escape(user) + ":" + escape(password) + "@";
    assertStoresIn(
        vhost,
        site.cli()
            .withEnv("AMQP_URL", amqpUrl(login) + "/" + escape(vhost))
            .withEnv("COUCHDB_URL", couchUrl(login)));
  }

  @Test
  void credentialsInTheEnvironmentAreTakenAsTheyAre() {
    var user = site.name("jo" + PUNCTUATION);
    var password = SECRET + ":" + PUNCTUATION;
    addUsers(user, password, "/");
    assertStoresIn(
        "/",
        site.cli()
            .withEnv("AMQP_URL", amqpUrl("") + "/")
            .withEnv("AMQP_USER", user)
            .withEnv("AMQP_PASSWORD", password)
            .withEnv("COUCHDB_URL", couchUrl(""))
            .withEnv("COUCHDB_USER", user)
            .withEnv("COUCHDB_PASSWORD", password));
  }

  @Test
  void aMereMemberStoresAndSetsAsideInDatabasesMadeBeforehand() {
    var user = site.name("member");
    addCouchUser(user, SECRET);
    grant("members", user, site.configDb());
    var relay =
        site.launchRelay(site.cli().withEnv("COUCHDB_URL", couchUrl(user + ":" + SECRET + "@")));
    Logs.awaitMatch(relay, "WARN.*" + site.messageDb());

    for (var db : List.of(rejectedDb(), site.messageDb())) {
      site.couch().createDb(db);
      grant("members", user, db);
    }
    forbidBadPosts(site.messageDb());
    site.rpc().awaitRelays(1);
    var posts = listen("posts");
    posts.sendAlso(Message.of("post", "{\"bad\":true}"));
    posts.send(5);
    posts.awaitOnceInOrder();
    assertThat(site.couch().count(rejectedDb())).isEqualTo(1);
    assertThat(relay.log()).as("only a database's admin may write it").contains("_design/feeds");
  }

  @Test
  void aWrongCouchDbPasswordIsNamedAndNotRetriedQuickly() {
    var cli = site.cli().withEnv("COUCHDB_URL", couchUrl("nobody:" + SECRET + "@"));
    var relay = site.launchRelay(cli);
    Logs.awaitMatch(relay, "password");
    assertStaysUnlocked(couchdb::requests);
    assertThat(relay.isAlive()).isTrue();
    assertFailsInOneLine(cli.run("feed", "any"), "password");
    assertThat(relay.log()).doesNotContain(SECRET);
  }

  @Test
  void aPasswordChangedUnderABusyRelayDoesNotLockTheAccount() {
    startRelay();
    var listeners = IntStream.range(0, 8).mapToObj(n -> listen("posts" + n)).toList();
    var incorrect = Answer.error(401, "unauthorized", "Name or password is incorrect.");
    try (var logins = couchdb.script(request -> true, incorrect)) {
      awaitProblem("password");
      listeners.forEach(posts -> posts.send(5));
      assertStaysUnlocked(logins::hits);
    }
    listeners.forEach(Posts::awaitOnceInOrder);
  }

  @Test
  void aWrongBrokerPasswordIsNamed() {
    var cli = site.cli().withEnv("AMQP_URL", amqpUrl("guest:" + SECRET + "@"));
    var relay = site.launchRelay(cli);
    Logs.awaitMatch(relay, "password");
    assertFailsInOneLine(cli.run("list"), "password");
    assertThat(relay.log()).doesNotContain(SECRET);
  }

  @Test
  void aMissingVirtualHostIsNamed() {
    var vhost = site.name("missing");
    var cli = site.cli().withEnv("AMQP_URL", site.servers().amqpUrl() + "/" + vhost);
    Logs.awaitMatch(site.launchRelay(cli), vhost + ".*not found");
    assertFailsInOneLine(cli.run("list"), "not found");
  }

  /** From 3.4, CouchDB locks an account after five bad logins. */
  private static void assertStaysUnlocked(Callable<Integer> badLogins) {
    await("bad logins").during(Duration.ofSeconds(12)).until(badLogins, n -> n > 0 && n < 5);
  }

  private static void assertFailsInOneLine(Result result, String cause) {
    assertThat(result.exit()).isNotZero();
    assertThat(result.err()).hasLineCount(1).containsIgnoringCase(cause).doesNotContain(SECRET);
  }

  private void assertStoresIn(String vhost, Cli cli) {
    try (var amqp = new Amqp(site.servers().amqpUrl() + "/" + escape(vhost))) {
      var relay = site.launchRelay(cli);
      var rpc = new Rpc(amqp, site.commandExchange());
      rpc.awaitRelays(1);
      var posts = Posts.listen(rpc, site.couch(), site.messageDb(), Site.spec(site.name("posts")));
      posts.send(5);
      assertThat(site.awaitFeed("post", 5)).hasSize(5);
      assertThat(relay.log() + site.config() + cli.run("status").ok().out())
          .contains(posts.id)
          .doesNotContain(SECRET);
    }
  }

  /** In CouchDB the user is admin of two databases made beforehand, and not of the server. */
  private void addUsers(String user, String password, String vhost) {
    addCouchUser(user, password);
    site.couch().createDb(site.messageDb());
    grant("admins", user, site.configDb());
    grant("admins", user, site.messageDb());
    // As bytes in one expression, since arguments would pass through the locale's encoding.
    site.servers()
        .rabbitmqctl(
            "eval",
            """
            {User, Password, Vhost} = {%s, %s, %s}, By = <<"test">>, All = <<".*">>,
            rabbit_vhost:exists(Vhost) orelse rabbit_vhost:add(Vhost, By),
            ok = rabbit_auth_backend_internal:add_user(User, Password, By),
            [ok = rabbit_auth_backend_internal:set_permissions(U, Vhost, All, All, All, By)
              || U <- [User, <<"guest">>]].
            """
                .formatted(binary(user), binary(password), binary(vhost)));
  }

  private static String binary(String text) {
    return "binary:decode_hex(<<\"" + HexFormat.of().formatHex(text.getBytes(UTF_8)) + "\">>)";
  }

  private void addCouchUser(String name, String password) {
    var user = (ObjectNode) json("{type: 'user', roles: []}");
    site.couch()
        .put(
            "_users/" + escape("org.couchdb.user:" + name),
            user.put("name", name).put("password", password));
  }

  private void grant(String role, String user, String db) {
    var security = (ObjectNode) site.couch().get(db + "/_security");
    security.withObject("/" + role).withArray("names").add(user);
    site.couch().put(db + "/_security", security);
  }

  private String amqpUrl(String login) {
    return "amqp://" + login + "127.0.0.1:" + site.servers().amqpPort();
  }

  private String couchUrl(String login) {
    return "http://" + login + "127.0.0.1:" + couchdb.port();
  }
}
