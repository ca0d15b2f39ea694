package io.amqprelay.ledger;

/**
 * One queue's message counts. The first five counts describe the run, and each of the others is a
 * breach.
 *
 * @param copies second copies that the publisher sent of messages with an id
 * @param redelivered deliveries that a crash or a lost connection caused
 * @param repeated further documents of messages without an id, one for a redelivery at most
 * @param moved messages that a redelivery or a copy took out of the order of publishing
 * @param lost confirmed messages with no document
 * @param unexpected documents that match no message that was published and delivered
 * @param repeatedWithId further documents of messages that have an id or come from a stream
 * @param repeatedWithoutCause further documents of other messages, with no redelivery to explain it
 * @param outOfOrder the fewest documents to take out for the feed to be in the order of delivery
 */
record MessageCounts(
    int confirmed,
    int copies,
    int redelivered,
    int repeated,
    int moved,
    int lost,
    int unexpected,
    int repeatedWithId,
    int repeatedWithoutCause,
    int outOfOrder) {

  static final MessageCounts NONE = new MessageCounts(0, 0, 0, 0, 0, 0, 0, 0, 0, 0);

  MessageCounts plus(MessageCounts other) {
    return new MessageCounts(
        confirmed + other.confirmed,
        copies + other.copies,
        redelivered + other.redelivered,
        repeated + other.repeated,
        moved + other.moved,
        lost + other.lost,
        unexpected + other.unexpected,
        repeatedWithId + other.repeatedWithId,
        repeatedWithoutCause + other.repeatedWithoutCause,
        outOfOrder + other.outOfOrder);
  }

  int breaches() {
    return lost + unexpected + repeatedWithId + repeatedWithoutCause + outOfOrder;
  }
}
