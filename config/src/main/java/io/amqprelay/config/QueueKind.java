package io.amqprelay.config;

import java.util.Locale;

/** RabbitMQ's types of queue. */
public enum QueueKind {
  CLASSIC,
  QUORUM,
  STREAM;

  /** The argument that gives a new queue its type. */
  public static final String ARGUMENT = "x-queue-type";

  /** As {@link #ARGUMENT} and the config document spell it. */
  public String value() {
    return name().toLowerCase(Locale.ROOT);
  }
}
