package io.amqprelay.commands.log;

import static java.nio.charset.StandardCharsets.UTF_8;

import ch.qos.logback.classic.Level;
import ch.qos.logback.classic.LoggerContext;
import ch.qos.logback.classic.encoder.JsonEncoder;
import ch.qos.logback.classic.spi.Configurator;
import ch.qos.logback.classic.spi.ILoggingEvent;
import ch.qos.logback.core.ConsoleAppender;
import ch.qos.logback.core.encoder.Encoder;
import ch.qos.logback.core.encoder.LayoutWrappingEncoder;
import ch.qos.logback.core.spi.ContextAwareBase;
import java.util.List;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Logback finds this as a service. Nothing is logged until {@link #start}. */
public final class Logging extends ContextAwareBase implements Configurator {
  /** How a line is written. */
  public enum Format {
    TEXT,
    JSON
  }

  /** The least that is logged. */
  public enum Threshold {
    DEBUG,
    INFO,
    WARN,
    ERROR
  }

  /** They repeat, on every retry, what the relay reports once; or they print passwords. */
  private static final List<String> SILENT =
      List.of(
          "com.rabbitmq",
          "com.googlecode.jsonrpc4j",
          "org.apache.http",
          "org.ektorp",
          "io.javalin");

  @Override
  public ExecutionStatus configure(LoggerContext context) {
    context.getLogger(Logger.ROOT_LOGGER_NAME).setLevel(Level.OFF);
    return ExecutionStatus.DO_NOT_INVOKE_NEXT_IF_ANY;
  }

  /** Logs to the standard error. */
  public static void start(Threshold threshold, Format format) {
    LoggerContext context = (LoggerContext) LoggerFactory.getILoggerFactory();
    ConsoleAppender<ILoggingEvent> console = new ConsoleAppender<>();
    console.setContext(context);
    console.setTarget("System.err");
    console.setEncoder(format == Format.JSON ? json(context) : text());
    console.start();
    context.getLogger(Logger.ROOT_LOGGER_NAME).addAppender(console);
    context.getLogger(Logger.ROOT_LOGGER_NAME).setLevel(Level.WARN);
    context.getLogger("io.amqprelay").setLevel(Level.toLevel(threshold.name()));
    context.getLogger("org.eclipse.jetty").setLevel(Level.ERROR);
    SILENT.forEach(library -> context.getLogger(library).setLevel(Level.OFF));
  }

  private static Encoder<ILoggingEvent> text() {
    LayoutWrappingEncoder<ILoggingEvent> encoder = new LayoutWrappingEncoder<>();
    encoder.setCharset(UTF_8);
    encoder.setLayout(new LogLine());
    return encoder;
  }

  private static Encoder<ILoggingEvent> json(LoggerContext context) {
    JsonEncoder encoder = new JsonEncoder();
    encoder.setContext(context);
    encoder.setWithSequenceNumber(false);
    encoder.setWithNanoseconds(false);
    encoder.setWithContext(false);
    encoder.setWithMDC(false);
    encoder.setWithMessage(false);
    encoder.setWithArguments(false);
    encoder.setWithFormattedMessage(true);
    encoder.start();
    return encoder;
  }
}
