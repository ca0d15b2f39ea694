package io.amqprelay.commands.log;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class LogLineTest {
  @Test
  void usersTextCannotStartALineOrSteerATerminal() {
    assertThat(LogLine.plain("é\r\n$1\t\033[2J\u2028\u009b"))
        .isEqualTo("é\\r\\n$1\\t\\u001b[2J\\u2028\\u009b");
  }
}
