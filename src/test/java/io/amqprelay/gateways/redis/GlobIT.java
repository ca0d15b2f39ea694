package io.amqprelay.gateways.redis;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import io.amqprelay.harness.Redis;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/**
 * The gateway's patterns beside a real Redis's. It is in their package, and here for the server.
 */
class GlobIT {
  private final Random random = new Random(6379);

  @Test
  void aNameMatchesExactlyThePatternsThatRedisMatchesItTo() {
    List<String> patterns =
        words("aabc.é**??[[]]^--\\", 7).filter(GlobIT::allowed).limit(3_000).toList();
    List<Glob> globs = patterns.stream().map(Glob::new).toList();
    int matches = 0;
    try (var redis = Redis.start();
        var subscriber = redis.connect();
        var publisher = redis.connect()) {
      patterns.forEach(pattern -> subscriber.call("PSUBSCRIBE", pattern));
      for (String name : words("aaabbc.é*?[]^-\\", 4).limit(600).toList()) {
        var byRedis = new ArrayList<String>();
        for (long n = (Long) publisher.call("PUBLISH", name, ""); n > 0; n--) {
          byRedis.add(new String((byte[]) ((List<?>) subscriber.reply()).get(1), UTF_8));
        }
        var byGlob =
            globs.stream()
                .filter(glob -> glob.matches(name.getBytes(UTF_8)))
                .map(glob -> new String(glob.bytes(), UTF_8));
        assertThat(byGlob.sorted()).as(name).isEqualTo(byRedis.stream().sorted().toList());
        matches += byRedis.size();
      }
    }
    assertThat(matches).isGreaterThan(10_000);
  }

  private Stream<String> words(String alphabet, int longest) {
    return Stream.generate(
            () ->
                random
                    .ints(1 + random.nextInt(longest), 0, alphabet.length())
                    .mapToObj(at -> alphabet.substring(at, at + 1))
                    .collect(joining()))
        .distinct();
  }

  private static boolean allowed(String pattern) {
    try {
      return new Glob(pattern).bytes().length > 0;
    } catch (IllegalArgumentException refused) {
      assertThat(pattern).containsAnyOf("é-", "-é");
      return false;
    }
  }
}
