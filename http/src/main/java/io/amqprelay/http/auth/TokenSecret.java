package io.amqprelay.http.auth;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.nimbusds.jose.JOSEException;
import com.nimbusds.jose.JWSAlgorithm;
import com.nimbusds.jose.JWSHeader;
import com.nimbusds.jose.crypto.MACSigner;
import com.nimbusds.jose.crypto.MACVerifier;
import com.nimbusds.jwt.JWTClaimsSet;
import com.nimbusds.jwt.SignedJWT;
import io.amqprelay.client.connect.Environment;
import io.amqprelay.message.json.ConfigException;
import io.amqprelay.message.select.Selection;
import io.amqprelay.message.visible.VisibleFields;
import java.text.ParseException;
import java.time.Instant;
import java.util.Date;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Signs and verifies tokens: JWTs by HS256, whose claims say what a {@link FeedToken} grants. */
@SuppressWarnings("JavaUtilDate") // Nimbus takes and gives Dates.
public final class TokenSecret {
  public static final String VARIABLE = "RELAY_TOKEN_SECRET";

  /** RFC 7518 demands a key as long as the hash. */
  private static final int MIN_BYTES = 32;

  /** Today's time in milliseconds, read as seconds, lies far beyond this. */
  private static final Instant LAST_EXPIRY = Instant.parse("9999-12-31T23:59:59Z");

  private static final String FEEDS = "feeds";
  private static final String FIELDS = "fields";
  private static final String DB = "db";
  private static final String AUDIENCE = "amqp-relay";

  private final byte[] secret;

  public TokenSecret(String text) {
    secret = text.getBytes(UTF_8);
    if (secret.length < MIN_BYTES) {
      throw new ConfigException(
          VARIABLE, "needs " + MIN_BYTES + " bytes or more; openssl rand -hex 32 makes one");
    }
  }

  /** Null if none is set. */
  public static @Nullable TokenSecret fromEnvironment() {
    return Environment.PROCESS.secret(VARIABLE).map(TokenSecret::new).orElse(null);
  }

  public String sign(FeedToken token) {
    JWTClaimsSet claims =
        new JWTClaimsSet.Builder()
            .expirationTime(Date.from(token.expires()))
            .claim(FEEDS, token.feeds().stream().sorted().toList())
            .claim(FIELDS, token.fields().written())
            .claim(DB, token.db())
            .audience(AUDIENCE)
            .build();
    SignedJWT jwt = new SignedJWT(new JWSHeader(JWSAlgorithm.HS256), claims);
    try {
      jwt.sign(new MACSigner(secret));
    } catch (JOSEException e) {
      throw new IllegalStateException(e);
    }
    return jwt.serialize();
  }

  /** What the token grants, or else a {@link BadTokenException}. */
  public FeedToken verify(String text, Instant now) {
    JWTClaimsSet claims = signedClaims(text);
    Date expires = claims.getExpirationTime();
    Date starts = claims.getNotBeforeTime();
    if (expires == null) {
      throw new BadTokenException("has no exp, the time at which it expires");
    } else if (!now.isBefore(expires.toInstant())) {
      throw new BadTokenException("expired at " + expires.toInstant());
    } else if (expires.toInstant().isAfter(LAST_EXPIRY)) {
      throw new BadTokenException("has an exp after the year 9999; give seconds, not milliseconds");
    } else if (starts != null && now.isBefore(starts.toInstant())) {
      throw new BadTokenException("is not valid before " + starts.toInstant());
    } else if (claims.getClaim("aud") != null && !claims.getAudience().contains(AUDIENCE)) {
      throw new BadTokenException("is for another service: its aud does not name " + AUDIENCE);
    }
    return new FeedToken(feeds(claims), fields(claims), db(claims), expires.toInstant());
  }

  private JWTClaimsSet signedClaims(String text) {
    SignedJWT jwt;
    try {
      jwt = SignedJWT.parse(text);
      if (!JWSAlgorithm.HS256.equals(jwt.getHeader().getAlgorithm())) {
        throw new BadTokenException("is not signed by HS256");
      } else if (!jwt.verify(new MACVerifier(secret))) {
        throw new BadTokenException("is not signed with " + VARIABLE);
      }
    } catch (BadTokenException e) {
      throw e;
    } catch (ParseException | JOSEException | RuntimeException e) {
      throw new BadTokenException("is not a signed JWT");
    }
    try {
      return jwt.getJWTClaimsSet();
    } catch (ParseException e) {
      throw new BadTokenException(
          "has a claim of the wrong type; exp is a number of seconds, and aud is text");
    }
  }

  private static Set<String> feeds(JWTClaimsSet claims) {
    if (claims.getClaim(FEEDS) instanceof List<?> names
        && names.size() <= Selection.MAX_FEEDS
        && names.stream().allMatch(String.class::isInstance)) {
      return Set.copyOf(names.stream().map(String.class::cast).toList());
    }
    throw new BadTokenException("needs feeds, a list of up to " + Selection.MAX_FEEDS + " names");
  }

  private static VisibleFields fields(JWTClaimsSet claims) {
    Object claim = claims.getClaim(FIELDS);
    if (claim == null) {
      return VisibleFields.DEFAULT;
    }
    if (!(claim instanceof List<?> paths && paths.stream().allMatch(String.class::isInstance))) {
      throw new BadTokenException("has fields that are not a list of paths, such as body.text");
    }
    try {
      return VisibleFields.parse(paths.stream().map(String.class::cast).toList(), FIELDS);
    } catch (ConfigException e) {
      throw new BadTokenException("has a bad claim " + e.getMessage());
    }
  }

  private static @Nullable String db(JWTClaimsSet claims) {
    Object claim = claims.getClaim(DB);
    if (claim != null && !(claim instanceof String)) {
      throw new BadTokenException("has a db that is not a database's name");
    }
    return (String) claim;
  }
}
