package io.amqprelay.http.events;

import io.amqprelay.config.Config;
import io.amqprelay.message.document.SentBody;
import io.amqprelay.message.select.Selection;
import io.amqprelay.relay.AllowedStores;
import io.amqprelay.store.MessagePage;
import io.amqprelay.store.MessageStore;
import io.amqprelay.store.PageQuery;
import io.amqprelay.store.StoredMessage;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The messages that the listener {@code events} has stored. Other listeners may share its feeds.
 */
record StoredEvents(MessageStore store, String listener) {
  static StoredEvents of(AllowedStores stores, Config config) {
    String listener = config.events().listener().id();
    return new StoredEvents(
        stores.get(config.listener(listener).map(own -> own.spec().command().db()).orElse(null)),
        listener);
  }

  /** A page of the events whose name is the query's feed. */
  MessagePage page(PageQuery query) {
    MessagePage page = store.page(query);
    return new MessagePage(
        page.messages().stream()
            .filter(
                it ->
                    isEvent(it)
                        && query.selection().takesFeed(it.document().path("routing_key").asText()))
            .toList(),
        page.next(),
        page.searchedTo(),
        page.unjudged());
  }

  private boolean isEvent(StoredMessage message) {
    return message.document().path("listener").asText().equals(listener);
  }

  /** The event with that document id, or else up to two with that message id. */
  List<StoredMessage> find(String id) {
    StoredMessage message = id.startsWith("_") ? null : store.get(id);
    if (message != null && isEvent(message)) {
      return List.of(message);
    }
    List<StoredMessage> found = new ArrayList<>();
    for (MessagePage page :
        store.pages(new PageQuery(Selection.ALL.withIds(null, id), 10, null, true))) {
      page.messages().stream().filter(this::isEvent).forEach(found::add);
      if (found.size() >= 2) {
        break;
      }
    }
    return found;
  }

  /** Null if the body was not stored, or is an attachment of over {@code maxBytes}. */
  static @Nullable SentBody body(StoredMessage event, int maxBytes) {
    return event
            .document()
            .path("_attachments")
            .valueStream()
            .allMatch(it -> it.path("length").asLong() <= maxBytes)
        ? event.body().sent()
        : null;
  }
}
