package io.amqprelay.gateways.auth;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.amqprelay.message.json.ConfigException;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ApiKeysTest {
  @Test
  void aBareKeyHasEveryRightAndAnotherOnlyItsOwn() {
    var keys = ApiKeys.parse(" all , some:Read + publish,,some:admin\r\n");

    assertThat(keys.rights("all")).containsExactly(Right.values());
    assertThat(keys.rights("some")).containsExactly(Right.READ, Right.PUBLISH, Right.ADMIN);
  }

  @ParameterizedTest
  @ValueSource(strings = {"", "secre", "secrets", "SECRET", "secret:read"})
  void aNearMissHasNoRight(String key) {
    assertThat(ApiKeys.parse("secret:read,").rights(key)).isEmpty();
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "hunter2:",
        "hunter2::",
        "hunter2:read:a:b",
        "hunter2:write",
        "me:hunter2",
        ":read",
        "hunter2 b",
        "hunter2é"
      })
  void aBadEntryIsNamedByItsNumberAndNeverQuoted(String entry) {
    assertThatThrownBy(() -> ApiKeys.parse("good," + entry))
        .isInstanceOf(ConfigException.class)
        .hasMessageStartingWith("RELAY_API_KEYS, entry 2: ")
        .hasMessageNotContaining("hunter2");
  }

  @Test
  void aKeyHasItsNameOrElseItsPlace() {
    var keys = ApiKeys.parse("a::Ada Lovelace\r\n\r\nb:retry: bob ,c:read");

    assertThat(Stream.of("a", "b", "c", "d").map(keys::name))
        .containsExactly("Ada Lovelace", "bob", "key 3", "");
    assertThat(keys.rights("a")).containsExactly(Right.values());
    assertThat(keys.rights("b")).containsExactly(Right.RETRY);
  }

  @Test
  void aFileMayHaveAnEntryOnEachLine() {
    var keys = ApiKeys.parse("a:read\r\n\r\nb:admin,c:publish");

    assertThat(keys.rights("a")).containsExactly(Right.READ);
    assertThat(keys.rights("b")).containsExactly(Right.ADMIN);
  }
}
