package io.amqprelay.relay.consume;

import io.amqprelay.config.ListenSpec;
import io.amqprelay.relay.write.MessageSink;

/** Where a listener's messages go now, and in what form. */
public record ListenerTarget(ListenSpec spec, MessageSink sink) {}
