package io.amqprelay.http.auth;

import io.amqprelay.message.json.ConfigException;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** The sites whose pages may read the API's answers, each as a browser writes its Origin. */
public record CorsOrigins(Set<String> origins) {
  public static final CorsOrigins NONE = new CorsOrigins(Set.of());

  private static final String ANY = "*";
  private static final Pattern ORIGIN =
      Pattern.compile("[a-z][a-z0-9+.-]*://([a-z0-9._-]+|\\[[0-9a-f:]+])(:[0-9]{1,5})?");

  /** A bad origin is a {@link ConfigException} that starts with {@code key}. */
  public static CorsOrigins parse(List<String> texts, String key) {
    return new CorsOrigins(Set.copyOf(texts.stream().map(text -> origin(text, key)).toList()));
  }

  /** A browser sends lower case, with no final slash and no default port. */
  private static String origin(String text, String key) {
    String origin = text.strip().toLowerCase(Locale.ROOT).replaceFirst("/$", "");
    if (!origin.equals(ANY) && !ORIGIN.matcher(origin).matches()) {
      throw new ConfigException(
          key,
          text + " is no origin; give one such as https://app.example:8443, with no path, or *");
    }
    return origin.replaceFirst("^(http://.*):80$|^(https://.*):443$", "$1$2");
  }

  public boolean isEmpty() {
    return origins.isEmpty();
  }

  /** The {@code Access-Control-Allow-Origin} for a request's origin; null if it is not allowed. */
  public @Nullable String allow(@Nullable String origin) {
    if (origins.contains(ANY)) {
      return ANY;
    }
    return origin != null && origins.contains(origin) ? origin : null;
  }
}
