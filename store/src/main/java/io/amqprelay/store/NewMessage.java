package io.amqprelay.store;

import io.amqprelay.message.document.NewDocument;

/**
 * A message's document on its way into a store.
 *
 * @param seq the one that the document has
 * @param mayBeStored whether its id may have been stored at any earlier time, as for a redelivery
 *     or an import. The store otherwise looks only for a publisher's recent repeat.
 */
public record NewMessage(NewDocument document, long seq, boolean mayBeStored) {
  public String id() {
    return document.id();
  }
}
