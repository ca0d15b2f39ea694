package io.amqprelay.relay.replay;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.rabbitmq.client.AMQP.BasicProperties;
import io.amqprelay.config.QueueSpec;
import io.amqprelay.message.document.Attachments;
import io.amqprelay.message.document.MessageEdit;
import io.amqprelay.message.document.ReplayHeaders;
import io.amqprelay.message.document.RestoredMessage;
import io.amqprelay.message.failure.AttemptHeaders;
import io.amqprelay.message.json.Fields;
import io.amqprelay.relay.amqp.AmqpConnection;
import io.amqprelay.relay.amqp.BrokerException;
import io.amqprelay.relay.replay.RepublishTarget.Place;
import io.amqprelay.store.StoredMessage;
import java.io.IOException;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/** Makes the copy of each stored message, or says why none can be sent. Not thread-safe. */
final class CopyMaker {
  private final AmqpConnection connection;

  private final Republisher.Settings settings;
  private final String run;
  private final int frameMax;
  private final Map<String, Boolean> consumed = new HashMap<>();
  private final Map<Place, Optional<String>> obstacles = new HashMap<>();

  CopyMaker(AmqpConnection connection, Republisher.Settings settings, String run) {
    this.connection = connection;

    this.settings = settings;
    this.run = run;
    frameMax = connection.call(it -> it.getConnection().getFrameMax());
  }

  /**
   * Throws a {@link ServerException} if the one place that all messages go to does not exist.
   *
   * @throws IOException if this message cannot be sent, though others may
   */
  MessageCopy copyOf(StoredMessage stored, MessageEdit edit) throws IOException {
    JsonNode document = stored.document();
    RestoredMessage message =
        RestoredMessage.of(
                document,
                attachmentsOf(stored),
                queue -> consumed.computeIfAbsent(queue, this::hasConsumers))
            .with(edit);
    Place place = settings.target().placeFor(message.original().origin());
    String key = message.original().routingKey();
    if (Stream.of(key, place.name())
        .anyMatch(name -> name.getBytes(UTF_8).length > Fields.NAME_BYTES)) {
      throw new IOException(
          "its routing key or its origin has over " + Fields.NAME_BYTES + " bytes");
    }
    Optional<String> obstacle = obstacles.computeIfAbsent(place, this::obstacle);
    if (obstacle.isPresent()) {
      throw new IOException(obstacle.get());
    }
    ObjectNode added = AttemptHeaders.ofCopy(document);
    ReplayHeaders.of(document, run, CopyPublisher.exchangeFor(place, run), key).forEach(added::put);
    BasicProperties properties = message.properties(added, settings.withUserId());
    int frame = properties.toFrame(0, message.body().length).size();
    if (frameMax > 0 && frame > frameMax) {
      throw new IOException(
          "its properties take %,d bytes, and the broker's frame_max is %,d"
              .formatted(frame, frameMax));
    }
    return new MessageCopy(
        stored,
        place,
        key,
        message.original().properties(),
        properties,
        message.body(),
        message.exact());
  }

  private boolean hasConsumers(String queue) {
    try {
      return connection.call(it -> it.queueDeclarePassive(queue)).getConsumerCount() > 0;
    } catch (BrokerException e) {
      if (e.isConnectionFailure()) {
        throw e;
      }
      return false;
    }
  }

  /**
   * Why nothing can be sent to a place. Publishing there would close the channel, and lose its
   * confirms.
   */
  private Optional<String> obstacle(Place place) {
    AmqpConnection.Call<Object> declare =
        it ->
            place.isQueue()
                ? it.queueDeclarePassive(place.name())
                : it.exchangeDeclarePassive(place.name());
    if (place.isQueue() && place.name().startsWith(QueueSpec.INTERNAL_PREFIX)) {
      return Optional.of(place + " is the relay's own");
    } else if (place.name().isEmpty()) {
      return place.isQueue() ? Optional.of(place + " does not exist") : Optional.empty();
    }
    try {
      connection.call(declare);
      return Optional.empty();
    } catch (BrokerException e) {
      if (settings.target().isOnePlace() || e.isConnectionFailure()) {
        throw e;
      }
      return Optional.of(e.isMissing() ? place + " does not exist" : place + ": " + e.getMessage());
    }
  }

  private Attachments attachmentsOf(StoredMessage stored) throws IOException {
    long largest =
        stored
            .document()
            .path("_attachments")
            .valueStream()
            .mapToLong(it -> it.path("length").asLong())
            .max()
            .orElse(0);
    if (largest > Runtime.getRuntime().maxMemory() / 3) {
      throw new IOException(
          "it has %,d bytes; give Java a heap of three times that (-Xmx in JAVA_OPTS)"
              .formatted(largest));
    }
    if (stored.hasLostAttachments()) {
      throw new IOException("it was deleted meanwhile");
    }
    return stored.attachments();
  }
}
