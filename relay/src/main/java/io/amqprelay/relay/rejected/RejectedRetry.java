package io.amqprelay.relay.rejected;

import static java.util.Objects.requireNonNullElse;

import io.amqprelay.config.Config;
import io.amqprelay.config.EventSettings;
import io.amqprelay.message.command.ListenCommand;
import io.amqprelay.message.document.Conversion;
import io.amqprelay.message.document.ReceivedMessage;
import io.amqprelay.message.protobuf.DescriptorSet;
import io.amqprelay.relay.rejected.RetryOutcome.Kind;
import io.amqprelay.store.AppendOutcome;
import io.amqprelay.store.Appender;
import io.amqprelay.store.NewMessage;
import io.amqprelay.store.open.MessageStores;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** Puts a rejected message through its listener's command again, and stores it. Thread-safe. */
final class RejectedRetry {
  private final MessageStores stores;
  private final Config config;
  private final DescriptorSet.Source descriptors;
  private final Map<String, Appender> writes = new ConcurrentHashMap<>();

  RejectedRetry(MessageStores stores, Config config, DescriptorSet.Source descriptors) {
    this.stores = stores;
    this.config = config;
    this.descriptors = descriptors;
  }

  /**
   * Applies the command that the listener has now, or else the one that it had.
   *
   * @param meantFor the database that the message was rejected from
   */
  RetryOutcome store(ReceivedMessage message, String meantFor) {
    Optional<ListenCommand> present =
        config.listener(message.listener()).map(found -> found.spec().command());
    ListenCommand command = present.orElse(message.command());
    if (command == null && !message.listener().equals(EventSettings.LISTENER)) {
      return new RetryOutcome(
          message.id(),
          Kind.REJECTED,
          "its listener %s is removed, so its conditions and feeds are not known; add the listener again"
              .formatted(message.listener()));
    }
    Conversion conversion =
        Conversion.of(message, requireNonNullElse(command, ListenCommand.NONE), descriptors);
    if (conversion instanceof Conversion.Filtered filtered) {
      return new RetryOutcome(
          message.id(), Kind.FILTERED, "the listener's " + filtered.key() + " drops it");
    }
    String refusal =
        conversion instanceof Conversion.Ready ready
            ? write(
                present.map(now -> config.settings().database(now.db(), "db")).orElse(meantFor),
                new NewMessage(ready.document(), message.seq(), true))
            : ((Conversion.Refused) conversion).reason();
    return new RetryOutcome(message.id(), refusal == null ? Kind.STORED : Kind.REJECTED, refusal);
  }

  /** Returns why it is not stored; null once one of the databases under that name holds it. */
  private @Nullable String write(String target, NewMessage item) {
    AppendOutcome result =
        writes
            .computeIfAbsent(
                target,
                name -> stores.open(name, config::settings).appender(Appender.Observer.NONE))
            .appendOrThrow(List.of(item))
            .get(0);
    return switch (result.kind()) {
      case WRITTEN, EXISTS -> null;
      case EXPIRED -> "it is older than the retention of " + target + " keeps";
      case REFUSED, FAILED, UNCONFIRMED -> result.reason();
    };
  }
}
