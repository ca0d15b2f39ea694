package io.amqprelay.commands.log;

import ch.qos.logback.classic.spi.ILoggingEvent;
import ch.qos.logback.classic.spi.IThrowableProxy;
import ch.qos.logback.classic.spi.ThrowableProxyUtil;
import ch.qos.logback.core.LayoutBase;
import java.time.Instant;
import java.util.regex.Pattern;

/** A log entry as one line of text. */
public final class LogLine extends LayoutBase<ILoggingEvent> {
  private static final Pattern CONTROL = Pattern.compile("[\\p{Cc}\\p{Zl}\\p{Zp}]");

  /** Users' text as it may be shown: it can neither start a line nor steer a terminal. */
  public static String plain(String text) {
    return CONTROL
        .matcher(text)
        .replaceAll(
            found ->
                switch (found.group()) {
                  case "\n" -> "\\\\n";
                  case "\r" -> "\\\\r";
                  case "\t" -> "\\\\t";
                  default -> "\\\\u%04x".formatted((int) found.group().charAt(0));
                });
  }

  @Override
  public String doLayout(ILoggingEvent event) {
    IThrowableProxy failure = event.getThrowableProxy();
    return "%-24s %-5s %s\n%s"
        .formatted(
            Instant.ofEpochMilli(event.getTimeStamp()),
            event.getLevel(),
            plain(event.getFormattedMessage()),
            failure == null ? "" : ThrowableProxyUtil.asString(failure));
  }
}
