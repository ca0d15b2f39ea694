package io.amqprelay.commands.cli;

import io.amqprelay.http.auth.FeedToken;
import io.amqprelay.http.auth.TokenSecret;
import io.amqprelay.message.command.DatabaseName;
import io.amqprelay.message.json.ConfigException;
import io.amqprelay.message.json.DurationText;
import io.amqprelay.message.json.Json;
import io.amqprelay.message.select.Selection;
import io.amqprelay.message.visible.VisibleFields;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** The command {@code token}. It reaches no server, so it has no connection options. */
@Command(
    description = "Prints a token that reads some feeds over HTTP. It needs RELAY_TOKEN_SECRET.",
    sortOptions = false,
    footerHeading = "%nExample:%n",
    footer = "  amqp-relay token user.alice tag.maths --ttl 15m")
final class TokenCommand implements Callable<Integer> {
  @Mixin final ResultPrinter output = new ResultPrinter();

  @Parameters(paramLabel = "FEED", description = "A feed's exact name.")
  List<String> names = new ArrayList<>();

  @Option(names = "--feed", paramLabel = "NAME", description = "The same, as find takes it.")
  List<String> moreNames = new ArrayList<>();

  @Option(
      names = "--ttl",
      paramLabel = "TIME",
      description = "How long it is valid, such as 30s, 15m, 2h or 7d. Default: 1h.")
  String ttl = "1h";

  @Option(
      names = {"--fields", "--field"},
      paramLabel = "PATH",
      split = "(?<!\\\\),",
      splitSynopsisLabel = ",",
      description =
          "What it shows beside _id, seq and received, such as body.text,properties.type."
              + " Default: feed, format, body and the fields of the document template.")
  @Nullable List<String> paths;

  @Option(
      names = "--db",
      paramLabel = "NAME",
      description = "One of allowed-dbs, to read in place of the message database.")
  @Nullable String db;

  @Option(
      names = {"-h", "--help"},
      usageHelp = true,
      description = "Show this help.")
  boolean help;

  @Override
  public Integer call() {
    List<String> given = Stream.concat(names.stream(), moreNames.stream()).toList();
    Set<String> feeds = Selection.ALL.withFeeds(given, "FEED").feeds();
    if (feeds.isEmpty()) {
      throw new ConfigException("name the feeds that the token may read");
    }
    VisibleFields fields =
        paths == null ? VisibleFields.DEFAULT : VisibleFields.parse(paths, "--fields");
    String database = db == null ? null : DatabaseName.check(db, "--db");
    Instant expires = Instant.now().plus(lifetime()).truncatedTo(ChronoUnit.SECONDS);
    TokenSecret secret = TokenSecret.fromEnvironment();
    if (secret == null) {
      throw new ConfigException(TokenSecret.VARIABLE, "is not set; give it the relay's value");
    }
    feeds.stream()
        .filter(name -> name.contains("*") || name.contains("#"))
        .forEach(
            name ->
                ResultPrinter.note(
                    "warning: a token takes no patterns, so it reads only a feed with the very name "
                        + name));
    String token = secret.sign(new FeedToken(feeds, fields, database, expires));
    output.print(
        Json.object().put("token", token).put("expires", expires.toString()), () -> token + "\n");
    return 0;
  }

  private Duration lifetime() {
    Duration lifetime = DurationText.parse(ttl);
    if (lifetime == null || lifetime.isZero()) {
      throw new ConfigException("--ttl", "must be a time such as 30s, 15m, 2h or 7d");
    }
    return lifetime;
  }
}
