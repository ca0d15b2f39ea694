package io.amqprelay.relay.write;

/** An unacked delivery, and the memory that its message takes until the delivery ends. */
record HeldDelivery(AckHandle handle, MemoryAccount account, long bytes) {
  void complete(DeliveryOutcome outcome) {
    handle.complete(outcome);
    releaseMemory();
  }

  void giveBack() {
    handle.giveBack();
    releaseMemory();
  }

  void releaseMemory() {
    account.release(bytes);
  }
}
