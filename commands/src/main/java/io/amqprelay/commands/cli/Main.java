package io.amqprelay.commands.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.amqprelay.client.connect.ServerException;
import io.amqprelay.commands.daemon.RelayVersion;
import io.amqprelay.message.json.ConfigException;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.PrintStream;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.slf4j.LoggerFactory;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.UnmatchedArgumentException;

/** The entry point. Exit codes: 0 done, 1 failed, 2 wrong usage or config. */
@Command(
    name = "amqp-relay",
    description =
        "Stores messages from RabbitMQ queues in CouchDB, where views make feeds of them.",
    mixinStandardHelpOptions = true,
    versionProvider = Main.Version.class,
    synopsisSubcommandLabel = "COMMAND",
    footer = {"", "Each command has --help, with an example."})
public final class Main {
  private static final Pattern LOGIN = Pattern.compile("://[^'\\s]*@");

  private static final List<Map.Entry<String, Class<?>>> COMMANDS =
      List.of(
          Map.entry("run", RunCommand.class),
          Map.entry("add", AddCommand.class),
          Map.entry("apply", ApplyCommand.class),
          Map.entry("config", ConfigCommand.class),
          Map.entry("remove", RemoveCommand.class),
          Map.entry("pause", PauseCommand.class),
          Map.entry("resume", ResumeCommand.class),
          Map.entry("list", ListCommand.class),
          Map.entry("status", StatusCommand.class),
          Map.entry("publish", PublishCommand.class),
          Map.entry("feed", FeedCommand.class),
          Map.entry("find", FindCommand.class),
          Map.entry("count", CountCommand.class),
          Map.entry("fields", FieldsCommand.class),
          Map.entry("feeds", FeedsCommand.class),
          Map.entry("export", ExportCommand.class),
          Map.entry("import", ImportCommand.class),
          Map.entry("republish", RepublishCommand.class),
          Map.entry("dead", DeadCommand.class),
          Map.entry("history", HistoryCommand.class),
          Map.entry("databases", DatabasesCommand.class),
          Map.entry("erase", EraseCommand.class),
          Map.entry("token", TokenCommand.class),
          Map.entry("rejected", RejectedCommand.class),
          Map.entry("completion", CompletionCommand.class));

  private Main() {}

  /** The jar's version. */
  static final class Version implements CommandLine.IVersionProvider {
    @Override
    public String[] getVersion() {
      return new String[] {"amqp-relay " + RelayVersion.NUMBER};
    }
  }

  public static void main(String[] args) {
    // The locale may be plain C, and messages are not.
    System.setOut(new PrintStream(new FileOutputStream(FileDescriptor.out), true, UTF_8));
    System.setErr(new PrintStream(new FileOutputStream(FileDescriptor.err), true, UTF_8));
    System.exit(execute(args));
  }

  private static int execute(String[] args) {
    if (Stream.of(args).anyMatch(arg -> arg.indexOf('\ufffd') >= 0)) {
      return fail(2, "an argument is not text in this locale; set LC_ALL=C.UTF-8");
    }
    // No option has these types, and picocli would load each by reflection.
    System.setProperty("picocli.converters.excludes", "java\\.(sql|time)\\..*");
    CommandLine line = commandLine(args);
    if (args.length == 0) {
      line.usage(System.err);
      return 2;
    }
    return line.setExpandAtFiles(false)
        .setCaseInsensitiveEnumValuesAllowed(true)
        .setUsageHelpWidth(100)
        .setParameterExceptionHandler((e, unused) -> misused(e))
        .setExecutionExceptionHandler((e, unused, parsed) -> failed(e))
        .execute(args);
  }

  /** Reading a command takes time, so only the one that is named is read whole. */
  private static CommandLine commandLine(String[] args) {
    CommandLine line = new CommandLine(new Main());
    List<Map.Entry<String, Class<?>>> named =
        COMMANDS.stream().filter(it -> args.length > 0 && it.getKey().equals(args[0])).toList();
    if (!named.isEmpty()) {
      return line.addSubcommand(args[0], named.get(0).getValue());
    } else if (args.length > 1) {
      return withAllCommands();
    }
    COMMANDS.forEach(it -> line.addSubcommand(it.getKey(), described(it.getValue())));
    return line;
  }

  static CommandLine withAllCommands() {
    CommandLine line = new CommandLine(new Main());
    COMMANDS.forEach(it -> line.addSubcommand(it.getKey(), it.getValue()));
    return line;
  }

  private static CommandSpec described(Class<?> command) {
    CommandSpec spec = CommandSpec.create();
    spec.usageMessage().description(command.getAnnotation(Command.class).description());
    return spec;
  }

  private static int misused(ParameterException e) {
    List<String> alike =
        e instanceof UnmatchedArgumentException unknown
            ? unknown.getUnmatched().indexOf("search") == 0
                ? List.of("find")
                : unknown.getSuggestions()
            : List.of();
    return fail(
        2,
        e.getMessage()
            + (alike.isEmpty() ? "" : " (perhaps " + alike.get(0) + ")")
            + "; see "
            + e.getCommandLine().getCommandSpec().qualifiedName()
            + " --help");
  }

  private static int failed(Exception e) {
    LoggerFactory.getLogger(Main.class).debug("the command failed", e);
    if (e instanceof ConfigException || e instanceof ServerException) {
      return fail(e instanceof ConfigException ? 2 : 1, String.valueOf(e.getMessage()));
    }
    return fail(1, "unexpected " + e + "; --log-level debug shows where");
  }

  private static int fail(int code, String message) {
    ResultPrinter.note(LOGIN.matcher(message).replaceAll("://***@"));
    return code;
  }
}
