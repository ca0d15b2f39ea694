package io.amqprelay.http.auth;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.amqprelay.message.visible.VisibleFields;
import java.security.GeneralSecurityException;
import java.time.Instant;
import java.util.Base64;
import java.util.List;
import java.util.Set;
import javax.crypto.Mac;
import javax.crypto.spec.SecretKeySpec;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class TokenSecretTest {
  private static final String TEXT = "0123456789abcdef".repeat(4);
  private static final TokenSecret SECRET = new TokenSecret(TEXT);
  private static final Instant NOW = Instant.ofEpochSecond(1_000);
  private static final FeedToken GRANT =
      new FeedToken(Set.of("a", "José"), VisibleFields.DEFAULT, null, NOW.plusSeconds(1));

  @Test
  void takesItsOwnTokensAndThoseOfAnyOtherSigner() throws GeneralSecurityException {
    assertThat(SECRET.verify(SECRET.sign(GRANT), NOW)).isEqualTo(GRANT);
    assertThat(
            SECRET.verify(signed("HS256", "{'exp':1001,'feeds':['a','José','a'],'sub':'x'}"), NOW))
        .isEqualTo(GRANT);
  }

  @ParameterizedTest
  @ValueSource(strings = {"'amqp-relay'", "['shop','amqp-relay']", "null"})
  void readsFieldsAndDbFromATokenForThisService(String audience) throws GeneralSecurityException {
    var fields = VisibleFields.parse(List.of("body.text"), "fields");
    var grant = new FeedToken(Set.of("a"), fields, "audit", NOW.plusSeconds(1));
    var claims = "{'exp':1001,'feeds':['a'],'fields':['body.text'],'db':'audit','aud':%s}";

    assertThat(SECRET.verify(signed("HS256", claims.formatted(audience)), NOW)).isEqualTo(grant);
    assertThat(SECRET.verify(SECRET.sign(grant), NOW)).isEqualTo(grant);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      textBlock =
          """
          HS256 | {'exp':1000,'feeds':['a']}            | expired at 1970-01-01T00:16:40Z
          HS256 | {'feeds':['a']}                       | has no exp
          HS256 | {'exp':'soon','feeds':['a']}          | exp is a number
          HS256 | {'exp':1798193700000,'feeds':['a']}   | not milliseconds
          HS256 | {'exp':2000,'nbf':1001,'feeds':['a']} | is not valid before
          HS256 | {'exp':2000}                          | needs feeds
          HS256 | {'exp':2000,'feeds':'a'}              | needs feeds
          HS256 | {'exp':2000,'feeds':['a',null]}       | needs feeds
          HS256 | {'exp':2000,'feeds':[1]}              | needs feeds
          HS256 | {'exp':2000,'feeds':[],'aud':'shop'}  | is for another service
          HS256 | {'exp':2000,'feeds':[],'aud':['a']}   | is for another service
          HS256 | {'exp':2000,'feeds':[],'aud':[]}      | is for another service
          HS256 | {'exp':2000,'feeds':[],'aud':1}       | aud is text
          HS256 | {'exp':2000,'feeds':[],'fields':'a'}  | not a list of paths
          HS256 | {'exp':2000,'feeds':[],'fields':[1]}  | not a list of paths
          HS256 | {'exp':2000,'feeds':[],'fields':['*']} | bad claim fields
          HS256 | {'exp':2000,'feeds':[],'db':['a']}    | not a database's name
          HS512 | {'exp':2000,'feeds':['a']}            | is not signed by HS256
          none  | {'exp':2000,'feeds':['a']}            | is not a signed JWT
          """)
  void namesWhatIsWrongWithAToken(String algorithm, String claims, String cause)
      throws GeneralSecurityException {
    var token = signed(algorithm, claims);

    assertThatThrownBy(() -> SECRET.verify(token, NOW))
        .isInstanceOf(BadTokenException.class)
        .hasMessageContaining(cause);
  }

  @ParameterizedTest
  @ValueSource(strings = {"", "undefined", "a.b.c", "..", "bnVsbA.e30.AA", "e30.e30."})
  void refusesWhatIsNoJwt(String text) {
    assertThatThrownBy(() -> SECRET.verify(text, NOW)).hasMessage("the token is not a signed JWT");
  }

  @Test
  void refusesAnotherSecretsTokenAndAShortSecret() {
    var other = new TokenSecret("x".repeat(32)).sign(GRANT);

    assertThatThrownBy(() -> SECRET.verify(other, NOW)).hasMessageContaining("not signed with");
    assertThatThrownBy(() -> new TokenSecret("x".repeat(31))).hasMessageContaining("32 bytes");
  }

  private static String signed(String algorithm, String claims) throws GeneralSecurityException {
    var content = part("{'alg':'" + algorithm + "'}") + "." + part(claims);
    var mac = Mac.getInstance(algorithm.equals("HS512") ? "HmacSHA512" : "HmacSHA256");
    mac.init(new SecretKeySpec(TEXT.getBytes(UTF_8), mac.getAlgorithm()));
    return content + "." + base64(mac.doFinal(content.getBytes(UTF_8)));
  }

  private static String part(String json) {
    return base64(json.replace('\'', '"').getBytes(UTF_8));
  }

  private static String base64(byte[] bytes) {
    return Base64.getUrlEncoder().withoutPadding().encodeToString(bytes);
  }
}
